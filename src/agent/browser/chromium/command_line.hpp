#pragma once

#include <string>
#include <vector>

#include "glovebox/agent/browser/browser.hpp"

namespace glovebox::agent {

// Chromium's flags, for the display that the options name.
std::vector<std::string> chromium_arguments(const ChromiumOptions& options);

// Empties the profile, and writes the settings of the full Chromium that have no flag.
void make_profile(const ChromiumOptions& options);

// The size of the window that holds a page of this setup, and of its screen.
Viewport window_size(const BrowserSetup& setup);

// As in Accept-Language: the locale, and then its language alone.
std::string accepted_languages(const BrowserSetup& setup);

}  // namespace glovebox::agent

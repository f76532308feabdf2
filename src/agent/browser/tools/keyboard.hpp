#pragma once

#include <string_view>
#include <vector>

#include "agent/browser/page.hpp"

// A US keyboard.
namespace glovebox::agent {

// Chords with spaces between them, such as "Control+A Delete". Throws invalid_request for an unknown key.
std::vector<InputEvent> press_keys(std::string_view chords);

// One key a character. What the keyboard lacks arrives as from an input method.
std::vector<InputEvent> type_text(std::string_view text);

// The Modifier bit for a name such as "Control" or "ctrl", or 0.
int modifier_bit(std::string_view name);

}  // namespace glovebox::agent

#pragma once

#include "agent/browser/toolbox/reporter.hpp"

// The words for what a desktop browser would show around the page.
namespace glovebox::agent {

// Makes the PDFs of what was printed, and gives a line on each piece of news.
Task<std::string> tell_desktop_news(DesktopNews news, Page& page, const Guard& guard,
                                    const Surroundings& surroundings);

std::string sign_in_advice(const Dialog& dialog);

// A sentence to follow Chromium's name for an error, if that is about a certificate.
std::string certificate_advice(std::string_view network_error);

}  // namespace glovebox::agent

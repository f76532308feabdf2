#pragma once

#include <optional>
#include <string>

#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// A test of whether the visitor is a person. web/page/dom/bot_checks.js finds those that markup shows.
struct BotCheck {
  std::string maker;          // in our own words, never the page's
  bool is_whole_page = true;  // or else a widget in it
  bool operator==(const BotCheck&) const = default;
};

// The check that a response's status and headers announce.
std::optional<BotCheck> bot_check_in_response(int status, const Json& headers);

// A line for the model: what it is, and who can pass it.
std::string bot_check_advice(const BotCheck& check, bool is_headless);

}  // namespace glovebox::agent

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::agent {

// One tool call that an intent spells out.
struct DirectStep {
  std::string tool;
  Json arguments;
  std::string control;  // if not empty, exactly one control must have this name
  ControlUse use = ControlUse::kClick;
};

// The steps of an intent that is literal from end to end; otherwise nothing.
std::optional<std::vector<DirectStep>> parse_direct_intent(std::string_view intent);
// The same for a turn, whose data can only be values and names.
std::optional<std::vector<DirectStep>> direct_steps_of(const TurnSpec& spec);

}  // namespace glovebox::agent

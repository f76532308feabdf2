#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {

// The number in "e7", "[e7]" or a whole line of a snapshot. Nothing for a name.
inline std::optional<std::int64_t> ref_number(std::string_view target) {
  target = trim(target);
  if (const auto bracket = target.rfind("[e"); bracket != std::string_view::npos && target.ends_with(']')) {
    target = target.substr(bracket + 1, target.size() - bracket - 2);
  }
  return target.starts_with('e') ? parse_count(target.substr(1)) : std::nullopt;
}

}  // namespace glovebox::agent

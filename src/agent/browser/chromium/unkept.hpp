#pragma once

#include <string>

#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// An entry of a state's "unkept" list, for storage that the state lacks: `what` is not kept, as `why`. One
// that is over a limit is told at once, and the others only when they have been lost.
inline Json unkept_storage(const std::string& what, const std::string& why, const std::string& origin,
                           bool is_over_limit) {
  return {{"what", what}, {"why", why}, {"origin", origin}, {"is_over_limit", is_over_limit}};
}

}  // namespace glovebox::agent

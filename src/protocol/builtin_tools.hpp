#pragma once

#include "glovebox/protocol/tools.hpp"

namespace glovebox {

// The specs of the tools that do not run in the browser. Those that do have theirs in
// src/agent/browser/tools.
std::vector<ToolSpec> builtin_tools();

}  // namespace glovebox

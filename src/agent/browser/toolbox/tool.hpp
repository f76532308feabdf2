#pragma once

// What a file in src/agent/browser/tools includes. The file is named after its tool, and defines two
// functions in a namespace of that name:
//
//   inline ToolSpec spec();
//   Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop);
//
// src/protocol compiles the file too, with GLOVEBOX_SPECS_ONLY, so all but spec() goes under an #ifndef.
#include "glovebox/protocol/tools.hpp"

#ifndef GLOVEBOX_SPECS_ONLY
#include "agent/browser/toolbox/toolbox.hpp"
#endif

#pragma once

#include <optional>

#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// Why a DevTools client may not send this command, if it may not. It gets the pages, and nothing that reaches
// the sandbox's files or processes, or the browser's own pages.
std::optional<std::string> refuse_guest_command(const std::string& method, const Json& params);

}  // namespace glovebox::agent

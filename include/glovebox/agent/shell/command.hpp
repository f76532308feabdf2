#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// Runs an order's {"command", "cwd", "timeout_s"} with bash, and says how it ended: "exit_code" or "signal",
// "timed_out", "stopped", "limit", and each stream with its flag. Throws an Error if it did not start.
// At the limit on processes it kills all others that it may, so call it in a shell's sandbox only.
Task<Json> run_shell_command(Json order, std::vector<std::string> environment, std::stop_token stop);

// True if processes left in the background had reached that limit, and were killed.
bool end_runaway_processes();

}  // namespace glovebox::agent

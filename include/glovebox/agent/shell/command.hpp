#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/protocol/shell_messages.hpp"

namespace glovebox::agent {

// Runs the command with bash, and says how it ended. Throws an Error if it did not start.
// At the limit on processes it kills all others that it may, so call it in a shell's sandbox only.
Task<door::shell::CommandResult> run_shell_command(door::shell::Command order,
                                                   std::vector<std::string> environment,
                                                   std::stop_token stop);

// The same for a Python script. `act` gets its actions one at a time, and no call to it outlasts the task.
Task<door::shell::CommandResult> run_python_script(door::shell::Command order,
                                                   std::vector<std::string> environment,
                                                   door::shell::ActionHandler act, std::stop_token stop);

// True if processes left in the background had reached that limit, and were killed.
bool end_runaway_processes();

}  // namespace glovebox::agent

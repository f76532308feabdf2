#include "glovebox/agent/shell/command.hpp"

#include <unistd.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "job.hpp"

namespace glovebox::agent {
namespace {

// Bash reads this first, which spares a second program. The score makes the kernel choose a command, and not
// the agent, when memory runs out.
constexpr std::string_view kPrelude = R"(exec 3<&-; { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
cd -- "$START_IN" || exit; unset BASH_ENV START_IN OLDPWD)";

std::string folder_for(const door::shell::Command& order) {
  const std::filesystem::path folder = std::filesystem::path(door::kWorkspaceInSandbox) / order.cwd;
  if (::access((folder / ".").c_str(), X_OK) != 0)
    throw errno_error("Nothing was run, as \"cwd\" " + quote(folder.string()) + " cannot be entered");
  return folder.string();
}

}  // namespace

Task<door::shell::CommandResult> run_shell_command(door::shell::Command order,
                                                   std::vector<std::string> environment,
                                                   std::stop_token stop) {
  environment.insert(environment.end(), {"BASH_ENV=/proc/self/fd/3", "START_IN=" + folder_for(order)});
  Job job{.process = {.program = "/bin/bash",
                      .arguments = {"-c", "--", order.command},
                      .environment = std::move(environment)},
          .clock = std::make_shared<JobClock>(JobClock{after(seconds(order.timeout_s))})};
  job.inputs.push_back(memory_file(kPrelude));
  return run_job(std::move(job), std::move(stop));
}

}  // namespace glovebox::agent

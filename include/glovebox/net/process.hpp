#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"

namespace glovebox::net {

// How to start a child. It inherits no variable or descriptor that is not named here.
struct ProcessOptions {
  std::string program;  // an absolute path
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=value
  std::vector<int> descriptors;          // become the child's 0, 1, 2…; -1 is /dev/null
  std::optional<uid_t> run_as;           // a user id that is also its only group id
  std::vector<int> cgroups;              // open cgroup.procs files to join
};

// A child process, which is killed when this object goes.
class Process {
 public:
  struct Exit {
    bool was_signalled = false;
    int number = 0;  // the status, or the signal
  };

  // Throws an Error if the program cannot be started.
  Process(const Executor& executor, const ProcessOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // How it ended, such as "exited with status 1" or "was killed by signal 9".
  [[nodiscard]] Task<std::string> wait() const;
  // Known after wait().
  [[nodiscard]] Exit exit() const;
  void kill() const;
  // Sends SIGTERM.
  void terminate() const;
  // Kills the process group that the child leads. Does nothing once the child has ended.
  void kill_group() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace glovebox::net

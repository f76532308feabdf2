#pragma once

#include <memory>
#include <string>
#include <vector>

#include "glovebox/gateway/sandbox/pool.hpp"
#include "glovebox/protocol/shell_messages.hpp"

namespace glovebox::gateway {

// What came of a command. All but `is_saved` is the shell's own word.
struct ShellReport {
  std::optional<door::shell::CommandResult> result;  // nothing if it did not start
  bool is_saved = true;                              // its changes to files
  std::vector<std::string> notes;
  std::vector<std::string> saved_files;
};

// A session's second sandbox, which starts with the first command. It does one thing at a time, and each
// ends with the workspace's changes committed.
class Shell {
 public:
  Shell(Executor executor, SandboxPool& pool, Workspaces& workspaces, SessionKey session)
      : executor_(std::move(executor)), pool_(pool), workspaces_(workspaces), session_(session) {}

  // Throws an Error that says whether it may have run.
  Task<ShellReport> run(std::weak_ptr<DoorSession> owner, door::shell::Command command, std::stop_token stop);
  // If there is a sandbox, it takes what others wrote, and saves what its background processes did.
  Task<> sync(std::stop_token stop);
  // Gives it a moment for a last sync, and destroys it.
  Task<> release();
  Task<> wait_until_quiet();
  [[nodiscard]] bool is_in_use() const { return sandbox_ || is_busy_; }

 private:
  // A mutex: the next in line goes on when the result is destroyed.
  Task<std::unique_ptr<OnExit>> lock();
  Task<> sync_quietly(std::stop_token stop);
  Task<> exchange_files(std::optional<door::shell::Command> command, ShellReport& report,
                        std::stop_token stop);
  Task<std::vector<WorkspaceEntry>> upload(std::vector<std::string> paths, ShellReport& report,
                                           std::stop_token stop);
  Task<door::shell::Reply> ask(door::shell::Order order, ShellReport& report, std::stop_token stop);
  void drop();

  Executor executor_;
  SandboxPool& pool_;
  Workspaces& workspaces_;
  SessionKey session_;
  std::shared_ptr<Sandbox> sandbox_;
  std::weak_ptr<Sandbox> last_sandbox_;
  std::shared_ptr<OpenWorkspace> workspace_;  // once the sandbox has been sent the manifest
  bool is_busy_ = false;
  int waiting_ = 0;
  Signal freed_;
};

}  // namespace glovebox::gateway

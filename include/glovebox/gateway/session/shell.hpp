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

// A command or a script, with what it may use.
struct ShellJob {
  door::shell::Command command;
  bool has_web = false;
  door::shell::ActionHandler act;  // for a script
};

// A session's second sandbox, which starts with the first command or script. It does one thing at a time, and
// each ends with the workspace's changes committed.
class Shell {
 public:
  Shell(Executor executor, SandboxPool& pool, Workspaces& workspaces, SessionKey session)
      : executor_(std::move(executor)), pool_(pool), workspaces_(workspaces), session_(session) {}

  // Throws an Error that says whether it may have run.
  Task<ShellReport> run(std::weak_ptr<DoorSession> owner, ShellJob job, std::stop_token stop);
  // If there is a sandbox, it takes what others wrote, and saves what its background processes did.
  Task<> sync(std::stop_token stop);
  // Gives it a moment for a last sync, and destroys it.
  Task<> release();
  Task<> wait_until_quiet();
  // A connection to a server that a command has started, if one listens on that port.
  Task<std::optional<CallBack>> connect(std::uint16_t port);
  [[nodiscard]] bool is_in_use() const { return sandbox_ || is_busy_; }
  // It holds for the sandbox's whole life, so that nothing which a script leaves behind can gain it.
  [[nodiscard]] bool has_web() const { return sandbox_ && has_web_; }

 private:
  // A mutex: the next in line goes on when the result is destroyed.
  Task<std::unique_ptr<OnExit>> lock();
  Task<> sync_quietly(std::stop_token stop);
  Task<> exchange_files(std::optional<ShellJob> job, ShellReport& report, std::stop_token stop);
  Task<std::vector<WorkspaceEntry>> upload(std::vector<std::string> paths, ShellReport& report,
                                           std::stop_token stop);
  Task<door::shell::Reply> ask(door::shell::Order order, double runs_for_s, ShellReport& report,
                               std::stop_token stop);
  void drop();

  Executor executor_;
  SandboxPool& pool_;
  Workspaces& workspaces_;
  SessionKey session_;
  std::shared_ptr<Sandbox> sandbox_;
  std::weak_ptr<Sandbox> last_sandbox_;
  std::shared_ptr<OpenWorkspace> workspace_;  // once the sandbox has been sent the manifest
  bool has_web_ = false;
  bool is_busy_ = false;
  int waiting_ = 0;
  Signal freed_;
};

}  // namespace glovebox::gateway

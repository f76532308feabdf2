#pragma once

#include <memory>
#include <string>
#include <vector>

#include "glovebox/gateway/sandbox/pool.hpp"

namespace glovebox::gateway {

struct ShellReport {
  Json result;  // how the command ended, in the shell's own words; null if it did not start
  std::vector<std::string> notes;
  std::vector<std::string> saved_files;
};

// A session's second sandbox, which starts with the first command. It does one thing at a time, and each
// ends with the workspace's changes committed.
class Shell {
 public:
  Shell(Executor executor, SandboxPool& pool, Workspaces& workspaces, SessionKey session)
      : executor_(std::move(executor)), pool_(pool), workspaces_(workspaces), session_(session) {}

  // `command` is {"command", "cwd", "timeout_s"}. Throws an Error that says whether it may have run.
  Task<ShellReport> run(std::weak_ptr<DoorSession> owner, Json command, std::stop_token stop);
  // If there is a sandbox, it takes what others wrote, and saves what its background processes did.
  Task<> sync(std::stop_token stop);
  // Gives it a moment for a last sync, and destroys it.
  Task<> release();
  Task<> wait_until_quiet();
  [[nodiscard]] bool is_in_use() const { return sandbox_ || is_busy_; }

 private:
  Task<std::unique_ptr<OnExit>> take_turn();
  Task<> sync_quietly(std::stop_token stop);
  Task<> exchange_files(Json order, ShellReport& report, std::stop_token stop);
  Task<std::vector<WorkspaceEntry>> upload(std::vector<std::string> paths, ShellReport& report,
                                           std::stop_token stop);
  Task<Json> ask(Json order, ShellReport& report, std::stop_token stop);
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

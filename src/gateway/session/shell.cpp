#include "glovebox/gateway/session/shell.hpp"

#include <spdlog/spdlog.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

// For an answer, beyond a command's own time and the last file moved.
constexpr auto kShellPatience = std::chrono::seconds(30);
constexpr auto kShellGrace = std::chrono::seconds(2);  // after a stop
constexpr std::size_t kMaxShellNotes = 12;

}  // namespace

Task<std::unique_ptr<OnExit>> Shell::take_turn() {
  ++waiting_;
  while (is_busy_) co_await freed_.wait();
  --waiting_;
  is_busy_ = true;
  if (sandbox_ && sandbox_->is_lost()) drop();
  co_return std::make_unique<OnExit>([this] {
    is_busy_ = false;
    freed_.notify();
  });
}

Task<ShellReport> Shell::run(std::weak_ptr<DoorSession> owner, Json command, std::stop_token stop) {
  const auto turn = co_await take_turn();
  ShellReport report;
  if (!sandbox_) {
    try {
      sandbox_ = co_await pool_.acquire(stop);
    } catch (const Error& cause) {
      if (!stop.stop_requested()) throw Error(cause.code(), "Not run. " + cause.message());
    }
    if (sandbox_) {
      sandbox_->admit(owner);
      if (const auto session = owner.lock())
        log_event(spdlog::level::info, "shell attached",
                  {{"session_id", session->session().session_id}, {"sandbox_id", sandbox_->id()}});
    }
  }
  if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "Not run: the turn was stopped.");
  Json order = {{"run", std::move(command)}};
  try {
    co_await exchange_files(std::move(order), report, std::move(stop));
  } catch (const Error& cause) {
    drop();
    const std::string loss = cause.message() +
                             " The command's changes to files are not saved, and the next command starts in "
                             "a new sandbox, with the workspace as it was before.";
    if (report.result.is_null()) throw Error(cause.code(), "The outcome is unknown. " + loss);
    report.result["is_unsaved"] = true;
    report.notes.push_back(loss);
  }
  co_return report;
}

Task<> Shell::sync(std::stop_token stop) {
  const auto turn = co_await take_turn();
  co_await sync_quietly(std::move(stop));
}

Task<> Shell::release() {
  const auto turn = co_await take_turn();
  const std::stop_source at_once;
  at_once.request_stop();
  co_await sync_quietly(at_once.get_token());
  drop();
}

Task<> Shell::wait_until_quiet() {
  while (is_busy_ || waiting_ > 0) co_await freed_.wait();
  if (const auto sandbox = last_sandbox_.lock()) co_await pool_.wait_until_gone(sandbox);
}

Task<> Shell::sync_quietly(std::stop_token stop) {
  if (!sandbox_ || !workspace_) co_return;
  ShellReport report;
  try {
    co_await exchange_files(Json::object(), report, std::move(stop));
  } catch (const Error& cause) {
    spdlog::warn("a shell was dropped between commands: {}", cause.what());
    drop();
  }
}

Task<> Shell::exchange_files(Json order, ShellReport& report, std::stop_token stop) {
  std::vector<WorkspaceEntry> entries;
  if (workspace_) {
    entries = co_await workspaces_.take_written(session_);
  } else {
    workspace_ = workspaces_.open(session_);
    entries = co_await workspaces_.all_entries(session_);
  }
  order.update(
      {{"type", door::to_shell::kSync}, {"put", entries}, {"quota_bytes", workspaces_.quota_bytes()}});
  const Json reply = co_await ask(std::move(order), report, stop);
  if (member(reply, "result").is_object()) report.result = reply["result"];
  if (reply.contains("refusal"))
    report.notes.insert(report.notes.begin(), clip(string_member(reply, "refusal"), 1000));
  const Workspaces::Upload send = [&](std::vector<std::string> paths) {
    return upload(std::move(paths), report, stop);
  };
  report.saved_files =
      co_await workspaces_.save(session_, member(reply, "changes").get<WorkspaceChanges>(), send);
}

Task<std::vector<WorkspaceEntry>> Shell::upload(std::vector<std::string> paths, ShellReport& report,
                                                std::stop_token stop) {
  Json order = {{"type", door::to_shell::kUpload}, {"paths", std::move(paths)}};
  const Json reply = co_await ask(std::move(order), report, std::move(stop));
  co_return member(reply, "changes").get<WorkspaceChanges>().put;
}

Task<Json> Shell::ask(Json order, ShellReport& report, std::stop_token stop) {
  const auto sandbox = sandbox_;
  const auto workspace = workspace_;
  const Duration patience =
      kShellPatience + seconds(order.contains("run") ? order["run"]["timeout_s"].get<double>() : 0);
  sandbox->send(to_text(order));

  Timer timer(executor_);
  const std::function<void()> check = [&] {
    const Deadline deadline = workspace->last_blob_moved + patience;
    if (stop.stop_requested() || Clock::now() >= deadline) return drop();
    timer.set(deadline, check);
  };
  timer.set(after(patience), check);
  const std::stop_callback on_stop(stop, [&] {
    sandbox->send(to_text({{"type", door::to_agent::kCancel}}));
    timer.set(after(kShellGrace), check);
  });
  const auto text = co_await sandbox->receive();
  timer.cancel();
  if (!sandbox_) throw Error(ErrorCode::kSandboxLost, "The shell's sandbox stopped answering.");
  if (!text) {
    const std::string cause = co_await sandbox->explain_loss();
    throw Error(ErrorCode::kSandboxLost, "The shell's sandbox " + cause + ".");
  }
  Json reply = parse_json(*text);
  for (const Json& note : member(reply, "notes")) {
    if (note.is_string() && report.notes.size() < kMaxShellNotes)
      report.notes.push_back(clip(note.get<std::string>(), 1000));
  }
  co_return reply;
}

void Shell::drop() {
  workspace_.reset();
  if (!sandbox_) return;
  last_sandbox_ = sandbox_;
  pool_.give_back(std::exchange(sandbox_, nullptr));
}

}  // namespace glovebox::gateway

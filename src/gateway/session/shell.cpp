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
constexpr auto kConnectPatience = std::chrono::seconds(10);
constexpr std::size_t kMaxShellNotes = 12;
constexpr std::size_t kMaxNoteBytes = 1000;
constexpr std::size_t kBytesPerEntry = 100;  // roughly, in a reply

std::size_t count_entries(const door::shell::Order& order) {
  return std::visit(Overloaded{[](const door::shell::Upload& upload) { return upload.paths.size(); },
                               [](const door::to_agent::Cancel&) { return std::size_t{0}; },
                               [](const door::shell::Connect&) { return std::size_t{0}; },
                               [](const auto& other) { return other.put.size(); }},
                    order);
}

}  // namespace

Task<std::unique_ptr<OnExit>> Shell::lock() {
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

Task<ShellReport> Shell::run(std::weak_ptr<DoorSession> owner, ShellJob job, std::stop_token stop) {
  const auto locked = co_await lock();
  ShellReport report;
  if (sandbox_ && has_web_ != job.has_web) {
    co_await sync_quietly(stop);
    drop();
    report.notes.emplace_back(
        "The shell was restarted, as only one of this and the last call has the web. /workspace is kept.");
  }
  has_web_ = job.has_web;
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
  std::optional<ShellJob> order(std::move(job));
  try {
    co_await exchange_files(std::move(order), report, std::move(stop));
  } catch (const Error& cause) {
    drop();
    const std::string loss = cause.message() +
                             " The command's changes to files are not saved, and the next command starts in "
                             "a new sandbox, with the workspace as it was before.";
    if (!report.result) throw Error(cause.code(), "The outcome is unknown. " + loss);
    report.is_saved = false;
    report.notes.push_back(loss);
  }
  co_return report;
}

Task<> Shell::sync(std::stop_token stop) {
  const auto locked = co_await lock();
  co_await sync_quietly(std::move(stop));
}

Task<> Shell::release() {
  const auto locked = co_await lock();
  const std::stop_source at_once;
  at_once.request_stop();
  co_await sync_quietly(at_once.get_token());
  drop();
}

Task<> Shell::wait_until_quiet() {
  while (is_busy_ || waiting_ > 0) co_await freed_.wait();
  if (const auto sandbox = last_sandbox_.lock()) co_await pool_.wait_until_gone(sandbox);
}

Task<std::optional<CallBack>> Shell::connect(std::uint16_t port) {
  const auto sandbox = sandbox_;
  if (!has_web()) co_return std::nullopt;
  const Sandbox::CallBackOrder order = [port](const std::string& id) {
    return door::shell::encode_order(door::shell::Connect{id, port});
  };
  auto call_back = co_await sandbox->ask_to_call_back(order, after(kConnectPatience));
  if (call_back && call_back->request.headers.find(door::kNoServerHeader)) call_back.reset();
  co_return call_back;
}

Task<> Shell::sync_quietly(std::stop_token stop) {
  if (!sandbox_ || !workspace_) co_return;
  ShellReport report;
  try {
    co_await exchange_files(std::nullopt, report, std::move(stop));
  } catch (const Error& cause) {
    spdlog::warn("a shell was dropped between commands: {}", cause.what());
    drop();
  }
}

Task<> Shell::exchange_files(std::optional<ShellJob> job, ShellReport& report, std::stop_token stop) {
  std::vector<WorkspaceEntry> entries;
  if (workspace_) {
    entries = co_await workspaces_.take_written(session_);
  } else {
    workspace_ = workspaces_.open(session_);
    entries = co_await workspaces_.all_entries(session_);
  }
  door::shell::Sync first{std::move(entries), workspaces_.quota_bytes()};
  if (job) first.run = job->command;
  const double runs_for_s = job ? job->command.timeout_s : 0;
  const Workspaces::Upload send = [&](std::vector<std::string> paths) {
    return upload(std::move(paths), report, stop);
  };
  // A script's files are saved before an action that may read them, and it gets those that an action wrote.
  for (door::shell::Order order = std::move(first);;) {
    door::shell::Reply reply = co_await ask(std::move(order), runs_for_s, report, stop);
    report.result = std::move(reply.result);
    if (reply.refusal) report.notes.insert(report.notes.begin(), clip(*reply.refusal, kMaxNoteBytes));
    const std::vector<std::string> saved =
        co_await workspaces_.save(session_, std::move(reply.changes), send);
    report.saved_files.insert(report.saved_files.end(), saved.begin(), saved.end());
    if (!reply.action) co_return;
    if (!job || !job->act) throw Error(ErrorCode::kProtocol, "The shell asked for an action out of turn.");
    door::shell::Answer answer = co_await job->act(std::move(*reply.action));
    if (answer.stop) job->act = nullptr;
    answer.put.clear();
    if (!workspace_->written.empty()) answer.put = co_await workspaces_.take_written(session_);
    order = std::move(answer);
  }
}

Task<std::vector<WorkspaceEntry>> Shell::upload(std::vector<std::string> paths, ShellReport& report,
                                                std::stop_token stop) {
  door::shell::Order order = door::shell::Upload{std::move(paths)};
  door::shell::Reply reply = co_await ask(std::move(order), 0, report, std::move(stop));
  co_return std::move(reply.changes.put);
}

Task<door::shell::Reply> Shell::ask(door::shell::Order order, double runs_for_s, ShellReport& report,
                                    std::stop_token stop) {
  const auto sandbox = sandbox_;
  const auto workspace = workspace_;
  const Duration patience = kShellPatience + seconds(runs_for_s);
  std::string encoded;
  const std::size_t entries = count_entries(order);
  const std::function<void()> encode = [&] { encoded = door::shell::encode_order(std::move(order)); };
  co_await work_on_entries(entries, encode);
  sandbox->send(std::move(encoded));

  Timer timer(executor_);
  const std::function<void()> check = [&] {
    const Deadline deadline = workspace->last_blob_moved + patience;
    if (stop.stop_requested() || Clock::now() >= deadline) return drop();
    timer.set(deadline, check);
  };
  timer.set(after(patience), check);
  std::optional<std::stop_callback<std::function<void()>>> on_stop(std::in_place, stop, [&] {
    sandbox->send(door::shell::encode_order(door::to_agent::Cancel{}));
    timer.set(after(kShellGrace), check);
  });
  const auto text = co_await sandbox->receive();
  timer.cancel();
  on_stop.reset();
  if (!sandbox_) throw Error(ErrorCode::kSandboxLost, "The shell's sandbox stopped answering.");
  if (!text) {
    const std::string cause = co_await sandbox->explain_loss();
    throw Error(ErrorCode::kSandboxLost, "The shell's sandbox " + cause + ".");
  }
  door::shell::Reply reply;
  const std::function<void()> parse = [&] { reply = door::shell::parse_reply(*text); };
  co_await work_on_entries(text->size() / kBytesPerEntry, parse);
  for (const std::string& note : reply.notes) {
    if (report.notes.size() < kMaxShellNotes) report.notes.push_back(clip(note, kMaxNoteBytes));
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

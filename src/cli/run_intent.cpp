#include <fmt/format.h>

#include <boost/asio/this_coro.hpp>

#include "commands.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "question_prompt.hpp"
#include "terminal.hpp"
#include "turn_watcher.hpp"

namespace glovebox::cli {
namespace {

constexpr int kMaxReconnects = 30;

struct Progress {
  std::size_t events_seen = 0;
  bool has_begun = false;
  bool text_is_open = false;
  std::string reply;  // the text since the last call
  Json done;
};

void end_text(Progress& progress) {
  if (std::exchange(progress.text_is_open, false)) print("\n");
}

// A turn that cannot wait for an answer ends with its question.
void show_last_question(const Progress& progress, const Json& question) {
  const std::string text = string_member(question, "text");
  if (progress.reply.find(text) == std::string::npos) print(text + "\n");
  show_choices(question);
}

void show_event(Progress& progress, const std::string& name, const Json& data) {
  if (name == "text") {
    std::string delta = string_member(data, "delta");
    if (!progress.text_is_open) delta.erase(0, delta.find_first_not_of(" \n"));
    print(delta);
    progress.reply += delta;
    progress.text_is_open |= !delta.empty();
    return;
  }
  if (name != "say") end_text(progress);
  const std::string indent = member(data, "parent_call_id").is_string() ? "    " : "";
  if (name == "tool_call") {
    progress.reply.clear();
    remark(fmt::format("{}> {} {}", indent, string_member(data, "name"),
                       clip(to_text(member(data, "input")), 160)),
           Tone::kFaint);
  }
  if (name == "tool_result") {
    const std::string text = string_member(data, "text");
    remark(indent + "  " + clip(text.substr(0, text.find('\n')), 300),
           member(data, "is_error") == true ? Tone::kBad : Tone::kFaint);
  }
  if (name == "queued")
    remark("Waiting for a sandbox, as number " + to_text(member(data, "position")), Tone::kFaint);
  if (name == "resumed") remark("Going on: " + string_member(data, "reason"), Tone::kFaint);
  if (name == "replay" && member(data, "difference").is_string())
    remark("The model takes over: " + string_member(data, "difference"), Tone::kFaint);
  if (name == "retry") remark("Trying again: " + string_member(data, "reason"), Tone::kFaint);
  if (name == "done" && member(data, "question").is_object())
    show_last_question(progress, member(data, "question"));
}

// The same Idempotency-Key joins the turn again, from its first event.
Task<> read_turn(Client& client, net::HttpCall call, TurnWatcher& watcher, Progress& progress,
                 bool is_quiet) {
  const auto response = co_await client.send(std::move(call));
  const net::Headers& headers = response->head().headers;
  progress.has_begun = true;
  client.remember_session(headers.get("X-Session-Id"));
  watcher.know_turn(headers.get("X-Session-Id"), headers.get("X-Turn-Id"));
  SseDecoder decoder;
  for (std::size_t count = 0; progress.done.is_null();) {
    const std::string bytes = co_await response->read();
    if (bytes.empty()) throw Error(ErrorCode::kIoError, "The stream ended before the turn did.");
    for (const SseMessage& event : decoder.feed(bytes)) {
      if (++count <= progress.events_seen) continue;
      progress.events_seen = count;
      const Json data = parse_own_json(event.data);
      if (!is_quiet) show_event(progress, event.name, data);
      watcher.take(event);
      if (event.name == "done") progress.done = data;
    }
  }
}

int report_done(const Json& done, bool as_json) {
  const std::string status = string_member(done, "status");
  if (as_json) {
    print_json(done);
  } else {
    const Json& usage = member(done, "usage");
    if (status != "completed") remark(string_member(member(done, "error"), "message"), Tone::kBad);
    for (const Json& file : member(done, "files")) remark("Saved " + to_text(file), Tone::kFaint);
    remark(fmt::format("{}, {} model calls, ${:.4f}, {}", status, integer_member(usage, "model_calls"),
                       usage.value("cost_usd", 0.0), string_member(done, "session_id")),
           Tone::kFaint);
  }
  if (status == "limit") return kLimitReached;
  if (status == "cancelled") return kCancelled;
  return status == "completed" ? 0 : kFailed;
}

}  // namespace

Task<int> run_intent(Client& client, const Options& options) {
  Json body = options.fields;
  body.update(options.browser_fields);
  body["intent"] = fmt::format("{}", fmt::join(options.words, " "));
  if (options.go_on || !options.session_id.empty()) body["session_id"] = session_to_continue(client, options);
  const bool assumes_interactive = !body.contains("interactive") && input_is_terminal();
  if (assumes_interactive) body["interactive"] = true;
  // False is the default, and an older gateway refuses the field.
  if (member(body, "interactive") == false) body.erase("interactive");
  net::HttpCall call = client.prepare("POST", "/stream");
  call.body = to_text(body);
  call.headers.add("Idempotency-Key", new_id("cli"));

  const Executor executor = co_await boost::asio::this_coro::executor;
  TurnWatcher watcher(executor, client);
  Progress progress;
  for (int failures = 0; progress.done.is_null(); ++failures) {
    try {
      if (failures > 0) co_await sleep_for(seconds(1));
      co_await read_turn(client, call, watcher, progress, options.json);
    } catch (const Error& problem) {
      const bool lacks_questions = problem.message().starts_with(R"("interactive" is an unknown field)");
      if (lacks_questions && assumes_interactive && body.erase("interactive") > 0) {
        call.body = to_text(body);
        continue;
      }
      const bool may_pass = problem.code() == ErrorCode::kIoError || problem.code() == ErrorCode::kTimeout ||
                            problem.code() == ErrorCode::kNoCapacity;
      if (!progress.has_begun || !may_pass || failures == kMaxReconnects) throw;
      if (failures == 0) remark("The connection was lost. Trying again for 30 s.", Tone::kFaint);
    }
  }
  co_return report_done(progress.done, options.json);
}

}  // namespace glovebox::cli

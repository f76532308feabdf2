#include "turn_watcher.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "glovebox/base/text.hpp"
#include "question_prompt.hpp"
#include "terminal.hpp"

namespace glovebox::cli {

struct TurnWatcher::State {
  Executor executor;
  Client& client;
  std::string session_id;
  std::string turn_id;
  Signal turn_is_known;
  std::stop_source question;
  std::stop_source over;
  bool was_interrupted = false;
};

namespace {

using Watch = std::shared_ptr<TurnWatcher::State>;

Task<> cancel_turn(Watch watch) {
  while (watch->turn_id.empty()) co_await watch->turn_is_known.wait();
  const Json body = {{"turn_id", watch->turn_id}};
  co_await watch->client.ask("POST", session_path(watch->session_id) + "/cancel", body);
}

Task<> cancel_on_signal(Watch watch) {
  co_await wait_for_stop_signal();
  if (watch->over.stop_requested()) co_return;
  watch->was_interrupted = true;
  watch->question.request_stop();  // so that leaving at once finds the terminal's echo on
  remark("Cancelling. Ctrl-C again leaves at once.", Tone::kAsking);
  spawn(watch->executor, cancel_turn(watch));
  co_await wait_for_stop_signal();
  std::_Exit(kCancelled);
}

Task<> answer_approval(Watch watch, Json approval, std::stop_token settled) {
  const std::string prompt =
      fmt::format("{}\nAllow this? [y/N]", replace_all(string_member(approval, "summary"), "\n", " "));
  const auto line = co_await read_line(prompt, Typing::kShown, settled);
  if (settled.stop_requested()) co_return;
  if (!line) remark("Declined, as the input has ended.");
  const std::string word = to_lower(trim(line.value_or("")));
  const Json body = {{"approve", word == "y" || word == "yes"}};
  try {
    co_await watch->client.ask(
        "POST", "/api/approvals/" + percent_encode(string_member(approval, "approval_id")), body);
  } catch (const Error& problem) {
    remark(problem.message(), Tone::kBad);
  }
}

void take_event(const Watch& watch, const SseMessage& event) {
  if (!event.name.starts_with("approval") && !event.name.starts_with("question")) return;
  std::exchange(watch->question, std::stop_source()).request_stop();
  const Json data = parse_json(event.data);
  const std::stop_token settled = watch->question.get_token();
  if (event.name == "approval") spawn(watch->executor, answer_approval(watch, data, settled));
  if (event.name == "question") spawn(watch->executor, answer_question(watch->client, data, settled));
  if (event.name == "question_resolved") show_question_end(data);
}

Task<> read_log(Watch watch, std::int64_t after_event, std::string tool) {
  net::HttpCall call = watch->client.prepare(
      "GET", fmt::format("{}/events?after={}", session_path(watch->session_id), after_event));
  call.stop = watch->over.get_token();
  try {
    const auto response = co_await watch->client.send(std::move(call));
    SseDecoder decoder;
    for (std::string bytes = "\n"; !bytes.empty();) {
      bytes = co_await response->read();
      for (const SseMessage& event : decoder.feed(bytes)) {
        const Json data = parse_own_json(event.data);
        if (watch->turn_id.empty() && event.name == "start" && member(data, "tool") == tool) {
          watch->turn_id = string_member(data, "turn_id");
          watch->turn_is_known.notify();
        }
        if (member(data, "turn_id") == watch->turn_id) take_event(watch, event);
      }
    }
  } catch (const Error& problem) {
    if (!watch->over.stop_requested())
      remark("Approvals cannot be shown: " + problem.message(), Tone::kFaint);
  }
}

}  // namespace

TurnWatcher::TurnWatcher(const Executor& executor, Client& client) : state_(new State{executor, client}) {
  spawn(executor, cancel_on_signal(state_));
}

TurnWatcher::~TurnWatcher() {
  state_->question.request_stop();
  state_->over.request_stop();
}

void TurnWatcher::know_turn(const std::string& session_id, const std::string& turn_id) {
  state_->session_id = session_id;
  state_->turn_id = turn_id;
  state_->turn_is_known.notify();
}

void TurnWatcher::take(const SseMessage& event) {
  take_event(state_, event);
}

void TurnWatcher::follow_tool_call(const std::string& session_id, std::int64_t after_event,
                                   const std::string& tool) {
  state_->session_id = session_id;
  spawn(state_->executor, read_log(state_, after_event, tool));
}

bool TurnWatcher::was_interrupted() const {
  return state_->was_interrupted;
}

}  // namespace glovebox::cli

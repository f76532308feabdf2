// What a turn takes from its agent, which may have been taken over. So no message names its own turn or
// event id, and each is held to the state of the turn.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "breach.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/turn.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {
namespace {

// Its link works for as long as it waits.
constexpr double kLongestTakeoverQuestionSeconds = 600;

std::string spoken(const event::Question& question) {
  if (question.choices.empty()) return question.text;
  return fmt::format("{} The choices are: {}.", question.text, fmt::join(question.choices, ", "));
}

}  // namespace

void Turn::count_message(const door::FromAgent& message, std::size_t bytes) {
  const auto* control = std::get_if<door::from_agent::Control>(&message);
  // Two things are not counted, as they are no part of the history: one state for each action, which takes
  // the place of the last, and screenshots, which have a bound of their own.
  if (std::get_if<door::from_agent::State>(control) != nullptr && call_ &&
      !std::exchange(call_->has_saved_state, true))
    bytes = 0;
  if (const auto* result = std::get_if<door::from_agent::Result>(control);
      result != nullptr && result->screenshot) {
    bytes -= result->screenshot->size();
    traffic_.screenshot_bytes += result->screenshot->size();
  }
  traffic_.bytes += bytes;
  ++traffic_.messages;
  expect(traffic_.bytes <= 2 * kMaxBytes && traffic_.messages <= 2 * kMaxMessages,
         "It went on sending after it was stopped at its limit.");
}

std::optional<Error> Turn::traffic_limit() const {
  if (traffic_.bytes <= kMaxBytes && traffic_.messages <= kMaxMessages) return std::nullopt;
  return Error(
      ErrorCode::kTooLarge,
      fmt::format("The turn has made more than {}, which is the most for one. Send another intent to go on.",
                  traffic_.bytes > kMaxBytes ? "64 MiB of pages, pictures and text" : "200,000 messages"));
}

void Turn::add_event(AgentEvent event) {
  if (auto* replay = std::get_if<event::Replay>(&event)) {
    expect(request_.spec.replay, "It sent an event that only the gateway makes.");
    replay->recording_id = clip(replay->recording_id, kMaxCallIdBytes);
    const std::string difference = clip(replay->difference.value_or(""), kMaxSummaryBytes);
    replay->difference.reset();
    if (!difference.empty()) replay->difference = difference;
  }
  std::visit([this](auto& known) { log_.add_event(id(), std::move(known)); }, event);
}

void Turn::add_entry(JournalEntry entry) {
  expect(!std::holds_alternative<journal::Call>(entry) && !std::holds_alternative<journal::End>(entry),
         "It sent a journal entry that only the gateway makes.");
  expect(!call_, "It wrote to the journal with a call open.");
  is_in_journal_ = true;
  log_.add_entry(id(), std::move(entry));
  if (request_.max_cost_usd) store_checkpoint();
}

void Turn::expect_room_for(const door::from_agent::Call& call) const {
  if (!call.parent_call_id) return expect(!call_, "It sent a call with another open.");
  expect(script_ && !script_->call && script_->call_id == call.parent_call_id && call_ &&
             !call_->is<Approval>() && script_->account.actions() < ScriptAccount::kMaxActions &&
             tool_has(call.name, &ToolSpec::runs_in_browser),
         "It sent an action that no script could make.");
}

void Turn::open(door::from_agent::Call call) {
  std::optional<OpenCall> parent =
      std::exchange(call_, OpenCall{.call_id = call.call_id, .tool = call.name, .since = context_.now()});
  if (script_) {
    script_->call = std::move(parent);
    script_->account.begin(call.name, call.input);
    log_.add_event(id(), event::ToolCall{call.call_id, call.name, std::move(call.input), script_->call_id});
    return store_checkpoint();
  }
  if (call_ && tool_has(call.name, &ToolSpec::runs_in_gateway))
    call_->unclaimed_arguments.emplace(call.input);
  if (request_.spec.replay && tool_has(call.name, &ToolSpec::needs_replay)) {
    script_ = RunningScript{call.call_id};
    store_checkpoint();
  }
  log_.call(id(), {std::move(call.call_id), std::move(call.name), std::move(call.input)});
}

bool Turn::ask_user(AskedQuestion asked) {
  if (!call_ || !call_->is<OpenCall::NotAsked>() || !tool_has(call_->tool, &ToolSpec::asks_user) ||
      !request_.spec.interactive)
    throw Error(ErrorCode::kProtocol, "It asked a question out of turn.");
  expect(asked.choices.size() <= kMaxChoices, "It asked a question with too many choices.");
  try {
    if (stopping_) throw Error(ErrorCode::kCancelled, "The turn was stopped.");
    if (asked.secret)
      request_.settings.secrets.value_or(PageSecrets())
          .require_room_for_answer(*asked.secret, asked.site.value_or(""));
  } catch (const Error& problem) {
    call_->consent = OpenCall::Answered{mcp::ToolResult::failure("Not asked. " + problem.message())};
    return false;
  }
  const SecretMask mask = request_.settings.mask();
  event::Question shown{.question_id = new_question_id(log_.session_id()),
                        .call_id = call_->call_id,
                        .text = clip(mask.in_text(asked.text), 2 * kMaxQuestionBytes)};
  for (const std::string& choice : asked.choices)
    shown.choices.push_back(clip(mask.in_text(choice), 2 * kMaxChoiceBytes));
  double wait_s = context_.config.approvals.question_timeout_s;
  if (asked.secret) {
    shown.secret = asked.secret;
    shown.site = asked.site;
  } else if (asked.takeover.value_or(false) && !request_.settings.is_in_tab()) {
    shown.takeover = true;
    wait_s = std::min(wait_s, kLongestTakeoverQuestionSeconds);
  }
  shown.expires_at = {now_ms() + static_cast<std::int64_t>(wait_s * 1000)};
  call_->consent = Question{shown, context_.now() + seconds(wait_s)};
  hold_clock();
  log_.add_event(id(), shown);
  log_.notify(request_, kQuestionWaiting);
  if (request_.spec.voice) log_.add_event(id(), event::Say{spoken(shown)});
  store_checkpoint();
  return true;
}

Approval Turn::ask_approval(const std::string& masked_summary) {
  if (!call_ || call_->is<Approval>() || call_->is<OpenCall::Declined>() || call_->outlasts_sandbox())
    throw Error(ErrorCode::kProtocol, "It asked for an approval out of turn.");
  const Deadline now = context_.now();
  const Deadline deadline = std::min(deadline_, now + seconds(context_.config.approvals.timeout_s));
  const auto wait = std::chrono::duration_cast<std::chrono::milliseconds>(deadline - now);
  Approval asked{new_id("apr"), id(), call_->call_id, masked_summary, now_ms() + wait.count(), deadline};
  call_->consent = asked;
  log_.add_event(id(), event::Approval{asked.approval_id, asked.call_id, asked.summary, {asked.expires_ms}});
  log_.notify(request_, kApprovalWaiting);
  if (request_.spec.voice) log_.add_event(id(), event::Say{"I need your approval: " + asked.summary});
  return asked;
}

void Turn::close(door::from_agent::Result result) {
  if (!call_ || call_->call_id != result.call_id)
    throw Error(ErrorCode::kProtocol, "It answered a call that is not open.");
  const EndedCall ended{call_->tool, result.result.is_error, context_.now() - call_->since};
  expect(!call_->is<Approval>(), "It acted while an approval was waiting.");
  expect(!call_->is<Question>(), "It went on while a question was waiting.");
  const std::string picture = std::move(result.screenshot).value_or("");
  expect(picture.empty() ||
             ((request_.spec.screenshots || has_open_action()) && picture.size() <= door::kMaxPictureBytes),
         "It sent a screenshot that is too large, or that nobody asked for.");
  if (!picture.empty() && traffic_.screenshot_bytes <= kMaxBytes)
    log_.pending().changes.screenshots[result.call_id] = from_base64(picture);
  end_call({std::move(result.call_id), std::move(result.result)});
  log_.pending().ended_calls.push_back(ended);
  if (!script_ && std::exchange(losses_.since_result, 0) > 0) store_checkpoint();
}

void Turn::keep_recording(door::from_agent::Recording recording) {
  expect(member(recording.script, "steps").is_array() &&
             to_text(recording.script).size() <= door::kMaxRecordingBytes,
         "It sent a recording with no steps, or of over 256 KiB.");
  recording_ = NewRecording{recording_key(recording.site), std::move(recording.script)};
}

}  // namespace glovebox::gateway

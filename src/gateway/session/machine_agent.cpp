#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/machine.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/tools.hpp"

// The part of the machine that hears the agent, which may have been taken over. So no message names its
// own turn or event id, and each event is built anew from the fields that it may have.
namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxCallIdBytes = 256;
constexpr std::size_t kMaxSummaryBytes = 2000;

void expect(bool holds, const char* otherwise) {
  if (!holds) throw Error(ErrorCode::kProtocol, otherwise);
}

}  // namespace

void SessionMachine::agent_said(std::string_view text) {
  try {
    take_message(parse_json(text, door::kMaxMessageDepth), text.size());
  } catch (const Error& breach) {
    const std::string cause = "The sandbox was stopped, as its agent broke the protocol: " + breach.message();
    report(audit_kind::kRefused, cause);
    drop_sandbox();
    if (running_ && running_->phase == Phase::kBegun) {
      finish(Outcome::failed(
          Error(ErrorCode::kSandboxLost,
                cause + " The session is kept: send the next intent to go on in a new sandbox.")));
    }
    sandbox_lost(cause);
  }
  advance();
}

void SessionMachine::take_message(const Json& message, std::size_t bytes) {
  const std::string type = string_member(message, "type");
  expect(type != door::from_agent::kOversized, "It sent a message of over 32 MiB.");
  if (type == door::from_agent::kDying) return sandbox_lost(clip(string_member(message, "cause"), 500));
  if (type == door::from_agent::kSaved && is_saving()) return drop_sandbox();
  if (type == door::from_agent::kState && is_saving()) return take_state(member(message, "state"));
  if (type == door::from_agent::kHandedBack) {
    expect(hand_backs_unanswered_-- > 0, "It answered a hand-back that there never was.");
    if (message.contains("state")) take_state(member(message, "state"));
    return;
  }
  if (!running_ || running_->phase == Phase::kWaiting)
    throw Error(ErrorCode::kProtocol, "It spoke outside a turn.");
  // Each action may bring one state, which takes the place of the last.
  const bool is_free = type == door::from_agent::kState && !running_->open_call_id.empty() &&
                       !std::exchange(running_->open_call_has_state, true);
  // A screenshot is no part of the history.
  if (const Json& picture = member(message, "screenshot");
      picture.is_string() && type == door::from_agent::kResult) {
    const std::size_t size = picture.get_ref<const std::string&>().size();
    bytes -= size;
    running_->screenshot_bytes += size;
  }
  if (!is_free) running_->bytes_received += bytes;
  expect(running_->bytes_received <= kMaxTurnBytes, "It sent more than 64 MiB in one turn.");
  expect(++running_->messages_received <= kMaxTurnMessages,
         "It sent more than 200,000 messages in one turn.");
  if (type == door::from_agent::kJournal || type == door::from_agent::kResult) journal_bytes_ += bytes;
  take_turn_message(*running_, message);
}

void SessionMachine::take_turn_message(Running& turn, const Json& message) {
  const std::string type = string_member(message, "type");
  if (type == door::from_agent::kJournal) return take_entry(turn, member(message, "entry"));
  expect(turn.phase == Phase::kBegun, "It acted before it began the turn.");
  if (type == door::from_agent::kEvent) return take_event(turn, message);
  if (type == door::from_agent::kCall) return take_call(turn, message);

  if (type == door::from_agent::kResult) {
    take_result(turn, message);
  } else if (type == door::from_agent::kState) {
    take_state(member(message, "state"));
  } else if (type == door::from_agent::kRecording) {
    take_recording(turn, message);
  } else if (type == door::from_agent::kApproval) {
    expect(!turn.open_call_id.empty() && !turn.approval && !turn.open_call_is_declined,
           "It asked for an approval out of turn.");
    ask_approval(turn, clip(string_member(message, "summary"), kMaxSummaryBytes));
  } else {
    expect(type == door::from_agent::kFinish, "It sent an unknown message.");
    expect(turn.open_call_id.empty(), "It finished with a call open.");
    finish(member(message, "outcome").get<Outcome>());
  }
}

void SessionMachine::take_result(Running& turn, const Json& message) {
  expect(!turn.open_call_id.empty() && member(message, "call_id") == turn.open_call_id,
         "It answered a call that is not open.");
  expect(!turn.approval, "It acted while an approval was waiting.");
  const std::string picture = string_member(message, "screenshot");
  expect(picture.empty() || (turn.request.spec.screenshots && picture.size() <= door::kMaxPictureBytes),
         "It sent a screenshot that is too large, or that nobody asked for.");
  if (!picture.empty() && turn.screenshot_bytes <= kMaxTurnBytes)
    log_.changes().screenshots[turn.open_call_id] = from_base64(picture);
  const auto result = mcp::ToolResult::from_json(member(message, "result"));
  log_.result(turn.request.turn_id, std::exchange(turn.open_call_id, {}), result);
  ended_calls_.push_back({turn.open_call_tool, result.is_error, context_.now() - turn.open_call_since});
  if (std::exchange(turn.losses_since_result, 0) > 0) store_standing(turn);
}

void SessionMachine::take_event(const Running& turn, const Json& message) {
  const std::string name = string_member(message, "name");
  const Json& data = member(message, "data");
  const std::string& turn_id = turn.request.turn_id;
  if (name == "text") {
    log_.event(turn_id, name, {{"delta", string_member(data, "delta")}});
  } else if (name == "say") {
    log_.event(turn_id, name, {{"text", string_member(data, "text")}});
  } else if (name == "replay" && turn.request.spec.replay) {
    const std::string difference = clip(string_member(data, "difference"), kMaxSummaryBytes);
    log_.event(turn_id, name,
               {{"recording_id", clip(string_member(data, "recording_id"), kMaxCallIdBytes)},
                {"steps", integer_member(data, "steps")},
                {"difference", difference.empty() ? Json() : Json(difference)}});
  } else {
    expect(name == "retry", "It sent an event that only the gateway makes.");
    log_.event(turn_id, name,
               {{"attempt", integer_member(data, "attempt")}, {"reason", string_member(data, "reason")}});
  }
}

void SessionMachine::take_entry(Running& turn, const Json& entry) {
  const std::string kind = string_member(entry, "kind");
  expect(kind == journal::kIntent || kind == journal::kResume || kind == journal::kPrompt ||
             kind == journal::kMessage || kind == journal::kResult || kind == journal::kCompact,
         "It sent a journal entry that only the gateway makes.");
  expect(turn.open_call_id.empty(), "It wrote to the journal with a call open.");
  turn.phase = Phase::kBegun;
  turn.is_in_journal = true;
  log_.entry(turn.request.turn_id, entry);
  if (turn.request.max_cost_usd) store_standing(turn);
}

void SessionMachine::take_recording(Running& turn, const Json& message) {
  const Json& script = member(message, "script");
  expect(member(script, "steps").is_array() && to_text(script).size() <= door::kMaxRecordingBytes,
         "It sent a recording with no steps, or of over 256 KiB.");
  turn.recording = NewRecording{recording_key(string_member(message, "site")), script};
}

// A profile keeps the logins, and not the pages.
void SessionMachine::take_state(Json state) {
  expect(state.is_object(), "It sent a browser state that is no object.");
  log_.changes().browser_state = to_text(state);
  state.erase("tabs");
  if (settings_.profile) log_.changes().profile_state = to_text(state);
}

// The gate. The acknowledgement is an effect, so it leaves only after the call is committed.
void SessionMachine::take_call(Running& turn, const Json& message) {
  const std::string call_id = string_member(message, "call_id");
  expect(!call_id.empty() && call_id.size() <= kMaxCallIdBytes, "It sent a call with no usable id.");
  expect(turn.open_call_id.empty(), "It sent a call with another open.");
  const bool granted = !turn.stopping && call_ids_.insert(call_id).second;
  if (granted) {
    turn.open_call_id = call_id;
    turn.open_call_tool = string_member(message, "name");
    turn.open_call_since = context_.now();
    turn.open_call_is_declined = turn.open_call_is_approved = turn.open_call_has_state = false;
    turn.unclaimed.reset();
    if (const std::string name = string_member(message, "name"); tool_has(name, &ToolSpec::runs_in_gateway))
      turn.unclaimed = WorkspaceCall{call_id, name, member(message, "input")};
    log_.call(turn.request.turn_id, call_id, string_member(message, "name"), member(message, "input"));
    journal_bytes_ += log_.changes().journal.back().entry.size();
  }
  send({{"type", door::to_agent::kAck}, {"call_id", call_id}, {"granted", granted}});
}

}  // namespace glovebox::gateway

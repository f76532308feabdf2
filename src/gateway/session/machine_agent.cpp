// The part of the machine that hears the agent, which may have been taken over.

#include <fmt/format.h>

#include "breach.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/machine.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::gateway {

namespace from_agent = door::from_agent;

namespace {

bool is_late(const Json& state) {
  return member(state, browser_state::kIsLate) == true;
}

StateParts parts_of(const Json& state) {
  const Json& listed = member(state, browser_state::kParts);
  StateParts parts{.next = integer_member(listed, "next")};
  for (const Json& number : member(listed, "kept")) {
    expect(number.is_number_integer() && parts.kept.size() < browser_state::kMaxHeldParts,
           "It sent a browser state with a wrong list of parts.");
    parts.kept.push_back(number);
  }
  return parts;
}

}  // namespace

void SessionMachine::agent_said(door::FromAgent message, std::size_t bytes) {
  try {
    if (const auto* malformed = std::get_if<from_agent::Malformed>(&message))
      throw Error(ErrorCode::kProtocol, malformed->cause);
    auto* control = std::get_if<from_agent::Control>(&message);
    if (control != nullptr && take_session_message(*control)) return advance();

    if (!turn_ || !sandbox_.has_turn()) throw Error(ErrorCode::kProtocol, "It spoke outside a turn.");
    Turn& turn = *turn_;
    turn.count_message(message, bytes);
    expect(sandbox_.is(Work::kTurnBegun) || std::get_if<from_agent::Record>(control) != nullptr,
           "It acted before it began the turn.");
    if (auto* event = std::get_if<AgentEvent>(&message)) {
      turn.add_event(std::move(*event));
    } else if (control != nullptr) {
      take_turn_message(turn, std::move(*control));
    } else {
      throw Error(ErrorCode::kProtocol, "It sent a message that nobody asked for.");
    }
    if (const auto limit = turn_ ? turn_->traffic_limit() : std::nullopt)
      stop_at_limit(std::string(turn_->id()), *limit);
  } catch (const Error& breach) {
    const std::string cause = "The sandbox was stopped, as its agent broke the protocol: " + breach.message();
    report(audit_kind::kRefused, cause);
    // A turn that had begun may itself have led the agent astray, so it does not resume.
    const bool had_begun = sandbox_.is(Work::kTurnBegun);
    drop_sandbox();
    if (had_begun) {
      finish(Outcome::failed(
          Error(ErrorCode::kSandboxLost,
                cause + " The session is kept: send the next intent to go on in a new sandbox.")));
    }
    sandbox_lost(cause);
  }
  advance();
}

// Those that need no turn. False for any other.
bool SessionMachine::take_session_message(from_agent::Control& message) {
  expect(!std::holds_alternative<from_agent::Oversized>(message), "It sent a message of over 32 MiB.");
  if (const auto* dying = std::get_if<from_agent::Dying>(&message)) {
    const std::string cause = clip(dying->cause, 500);
    if (dying->at_start && !sandbox_.is(Work::kTurnBegun)) {
      loss_ = cause;
      sandbox_refused(Error(ErrorCode::kSandboxUnavailable, cause));
    } else {
      sandbox_lost(cause);
    }
  } else if (auto* handed_back = std::get_if<from_agent::HandedBack>(&message)) {
    expect(sandbox_.take_hand_back_answer(), "It answered a hand-back that there never was.");
    if (handed_back->state) take_state(std::move(*handed_back->state));
  } else if (auto* saved = std::get_if<from_agent::State>(&message);
             saved != nullptr && (is_saving() || is_late(saved->state))) {
    expect(is_saving() || sandbox_.take_late_state(), "It sent a browser state that nobody expected.");
    take_state(std::move(saved->state));
  } else if (std::holds_alternative<from_agent::Saved>(message) && is_saving()) {
    drop_sandbox();
  } else {
    return false;
  }
  return true;
}

void SessionMachine::take_turn_message(Turn& turn, from_agent::Control message) {
  const Overloaded take{
      [&](from_agent::Record& record) {
        turn.add_entry(std::move(record.entry));
        sandbox_.set_work(Work::kTurnBegun, context_.now());
      },
      [&](from_agent::Call& call) { pass_gate(turn, std::move(call)); },
      [&](from_agent::AskApproval& asked) {
        const Approval approval =
            turn.ask_approval(settings_.mask().in_text(clip(asked.summary, kMaxSummaryBytes)));
        report(audit_kind::kApprovalRequested, fmt::format("{}: {}", approval.approval_id, approval.summary));
        if (turn.stopping()) resolve_approval(Verdict::kTurnEnded);
      },
      [&](from_agent::AskUser& asked) { put_question(turn, std::move(asked.question)); },
      [&](from_agent::Result& result) { turn.close(std::move(result)); },
      [&](from_agent::State& saved) { take_state(std::move(saved.state)); },
      [&](from_agent::Recording& recording) { turn.keep_recording(std::move(recording)); },
      [&](from_agent::Finish& finished) {
        expect(!turn.open_call(), "It finished with a call open.");
        finish(finished.outcome);
      },
      [](auto& /*other*/) { expect(false, "It sent a message that nobody asked for."); }};
  std::visit(take, message);
}

// The acknowledgement is an effect, so it leaves only after the call is committed.
void SessionMachine::pass_gate(Turn& turn, from_agent::Call call) {
  expect(!call.call_id.empty() && call.call_id.size() <= kMaxCallIdBytes,
         "It sent a call with no usable id.");
  turn.expect_room_for(call);
  const bool granted = !turn.stopping() && sandbox_.claim_call_id(call.call_id);
  sandbox_.send(door::to_agent::Ack{call.call_id, granted});
  if (granted) turn.open(std::move(call));
}

void SessionMachine::take_state(Json state) {
  expect(state.is_object(), "It sent a browser state that is no object.");
  sandbox_.set_sending_parts(member(state, browser_state::kMoreFollows) == true);
  state.erase(browser_state::kMoreFollows);
  state.erase(browser_state::kIsLate);

  Changes& changes = log_.pending().changes;
  const Json& pages = member(state, browser_state::kPages);
  for (const std::string_view section : browser_state::kPageSections) {
    if (pages.contains(section)) changes.page_state[std::string(section)] = to_text(pages[section]);
  }
  if (state.erase(browser_state::kPages) > 0 && state.empty()) return;
  changes.state_parts = parts_of(state);
  changes.browser_state = to_text(state);
  if (settings_.profile) changes.profile_state = changes.browser_state;
}

}  // namespace glovebox::gateway

#include "agent.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/tools.hpp"
#include "turn_runner.hpp"
#include "workspace_tools.hpp"

namespace glovebox::agent {
namespace {

// Well under the control socket's limit for one message.
constexpr std::size_t kMaxStateBytes = net::WebSocket::kMaxMessageBytes / 2;

constexpr auto kTrimDelay = std::chrono::milliseconds(100);

bool differs_enough(const Json& state, const Json& saved) {
  if (integer_member(state, "next_ref") - integer_member(saved, "next_ref") >= kMaxUnsavedRefs) return true;
  const auto items = state.items();
  return saved.is_null() || std::any_of(items.begin(), items.end(), [&saved](const auto& item) {
           return item.key() != "next_ref" && item.value() != member(saved, item.key());
         });
}

std::string forget_pages(Json& state) {
  std::string note;
  for (const Json& tab : member(state, "tabs")) {
    note += fmt::format("Tab {} showed {}. It was not reopened, as the browser keeps ending with it open.\n",
                        string_member(tab, "id"), quote(string_member(tab, "url"), 500));
  }
  state.erase("tabs");
  return note;
}

// A form that is sent by GET puts what was typed in its address.
void hide_typed_addresses(Json& state, const SecretMask& typed) {
  if (typed.secrets().empty() || !state.contains("tabs")) return;
  for (Json& tab : state["tabs"]) {
    const std::string url = string_member(tab, "url");
    const std::size_t query = std::min(url.find_first_of("?#"), url.size());
    const std::string hidden = url.substr(0, query) + typed.in_text(url.substr(query));
    if (hidden != url) tab.update({{"url", hidden}, {"reopen", false}});
  }
}

}  // namespace

Agent::Agent(Executor executor, net::WebSocket control, Browser& browser, SessionGuard& guard,
             DoorClient& door_client, DoorAddress door)
    : executor_(std::move(executor)),
      control_(std::move(control)),
      browser_(browser),
      guard_(guard),
      door_client_(door_client),
      frames_(executor_, browser.screen(),
              [this](Json message) { send({{door::kLive, std::move(message)}}); }),
      takeover_(executor_, browser.screen(), guard,
                [this] { send({{door::kLive, {{"type", door::live::kYielded}}}}); }),
      model_(std::move(door)) {
  guard_.set_approver([this](std::string summary) { return request_approval(std::move(summary)); });
  browser_.register_tools(tool_server_);
  register_workspace_tools(tool_server_, door_client, guard_);
  register_conversation_tools(tool_server_);
}

Task<> Agent::serve() {
  co_await tools_.initialize();
  tool_list_ = co_await tools_.list_tools();
  send({{"type", door::from_agent::kReady}, {"protocol", door::kProtocolVersion}});
  spawn(executor_, carry_out_orders());
  for (;;) {
    const auto text = co_await control_.read();
    if (!text) co_return;
    Json message = parse_json(*text, door::kMaxMessageDepth);
    const std::string type = string_member(message, "type");
    if (message.contains(door::kRelayed)) {
      browser_.take_relayed(member(message, door::kRelayed));
    } else if (message.contains(door::kLive)) {
      hear_live_view(std::move(message[door::kLive]));
    } else if (type == door::to_agent::kTakeOver) {
      takeover_.begin();
    } else if (type == door::to_agent::kJournal) {
      // They come only between turns, and are read while the pages load.
      for (const Json& entry : member(message, "entries")) history_.apply(entry);
    } else if (type == door::to_agent::kAck) {
      acknowledgement_ = member(message, "granted") == true;
    } else if (type == door::to_agent::kVerdict) {
      verdict_ = string_member(message, "verdict");
    } else if (type == door::to_agent::kCancel) {
      turn_stop_.request_stop();
    } else {
      // The gateway sends a turn only after the last one finished, so a cancel is always for the newest.
      if (type == door::to_agent::kTurn) turn_stop_ = std::stop_source();
      if (type == door::to_agent::kHandBack) takeover_.end();
      orders_.push_back(std::move(message));
    }
    arrived_.notify();
  }
}

void Agent::hear_live_view(Json message) {
  const std::string type = string_member(message, "type");
  if (type == door::live::kNextFrame) frames_.ask_for_frame();
  if (type == door::live::kUnwatched) frames_.stop();
  if (type == door::live::kInput) takeover_.give_input(std::move(message["input"]));
}

void Agent::send(const Json& message) {
  control_.send(to_text(message));
}

Task<bool> Agent::request_call(Json message) {
  acknowledgement_.reset();
  send(message);
  while (!acknowledgement_) co_await arrived_.wait();
  co_return acknowledgement_.value_or(false);
}

Task<std::string> Agent::request_approval(std::string summary) {
  verdict_.clear();
  send({{"type", door::from_agent::kApproval}, {"summary", std::move(summary)}});
  const bool had_news = takeover_.has_news();
  takeover_.set_acting(false);
  while (verdict_.empty()) co_await arrived_.wait();
  co_await takeover_.wait_until_away(turn_stop_.get_token());
  takeover_.set_acting(true);
  if (verdict_ != "approved") co_return verdict_;
  if (takeover_.arrival().stop_requested() || (takeover_.has_news() && !had_news))
    co_return std::string(SessionGuard::kOvertakenVerdict);
  co_return verdict_;
}

Task<> Agent::carry_out_orders() {
  const OnExit broken([control = control_] { control.close(); });
  for (;;) {
    while (orders_.empty()) co_await arrived_.wait();
    Json order = std::move(orders_.front());
    orders_.pop_front();
    const std::string type = string_member(order, "type");
    if (type == door::to_agent::kAttach) {
      co_await attach(std::move(order));
      takeover_.set_acting(false);
    } else if (type == door::to_agent::kHandBack) {
      co_await answer_hand_back();
    } else if (type == door::to_agent::kTurn) {
      co_await run_turn(std::move(order), turn_stop_.get_token());
      // Most sessions are idle most of the time.
      trim_timer_.set(after(kTrimDelay), [] { ::malloc_trim(0); });
    } else if (type == door::to_agent::kSave) {
      co_await save_state();
      send({{"type", door::from_agent::kSaved}});
    }
  }
}

Task<> Agent::attach(Json order) {
  instructions_ = string_member(order, "instructions");
  saved_state_ = member(order, "state");
  if (member(order, "state_is_lost") == true)
    restore_note_ += "Its pages, cookies and storage could not be restored.";
  if (saved_state_.is_null()) co_return;
  Json state = saved_state_;
  if (member(order, "reopen_pages") == false) restore_note_ += forget_pages(state);
  try {
    restore_note_ += co_await browser_.restore_state(std::move(state));
  } catch (const std::exception& problem) {
    restore_note_ +=
        fmt::format("Its pages, cookies and storage could not all be restored: {}", problem.what());
  }
}

Task<> Agent::run_turn(Json order, std::stop_token stop) {
  if (!std::exchange(has_had_turn_, true) &&
      (!history_.messages().empty() || history_.trail().has_started_work))
    restore_note_.insert(0, browser_.restart_note());
  guard_.apply(member(order, "rules"));
  const TurnRules rules{guard_.mask(), member(member(order, "rules"), "withheld"),
                        member(order, "resumes") == true};
  TurnContext turn(member(order, "spec").get<TurnSpec>(), std::move(stop), *this, takeover_, history_, tools_,
                   rules);
  TurnRunner runner(turn,
                    {*this, door_client_, browser_, guard_, model_, tool_list_, instructions_, restore_note_},
                    member(order, "model"));
  const Outcome outcome = co_await runner.run();
  // A lone call needs no save here: one that changes the browser has saved, and the gateway's change nothing.
  const std::string& tool = turn.spec().tool;
  if (!tool_has(tool, &ToolSpec::runs_in_gateway) && !tool_has(tool, &ToolSpec::changes_browser))
    co_await save_state();
  send({{"type", door::from_agent::kFinish}, {"outcome", outcome}});
}

// The person may be back already, and then the next hand-back does this.
Task<> Agent::answer_hand_back() {
  co_await takeover_.wait_until_away(takeover_.arrival());
  Json answer = {{"type", door::from_agent::kHandedBack}};
  Json state = co_await changed_state();
  if (!state.is_null()) answer["state"] = std::move(state);
  send(answer);
}

Task<> Agent::save_state() {
  Json state = co_await changed_state();
  if (!state.is_null()) send({{"type", door::from_agent::kState}, {"state", std::move(state)}});
}

// Null if there is nothing new to store.
Task<Json> Agent::changed_state() {
  try {
    Json state = co_await browser_.save_state();
    if (takeover_.is_untidy()) co_return Json();
    hide_typed_addresses(state, guard_.typed_mask());
    if (!differs_enough(state, saved_state_)) co_return Json();
    saved_state_ = state;
    if (to_text(state).size() > kMaxStateBytes)
      throw Error(ErrorCode::kTooLarge, fmt::format("it is over {} bytes", kMaxStateBytes));
    co_return state;
  } catch (const std::exception& problem) {
    spdlog::warn("the browser's state was not saved: {}", problem.what());
  }
  co_return Json();
}

}  // namespace glovebox::agent

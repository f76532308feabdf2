// The part of Sessions that lists what is only in memory. Each replica gives its own share as JSON.

#include <algorithm>

#include "glovebox/gateway/session/sessions.hpp"

namespace glovebox::gateway {
namespace {

Json encode_caller(const CallerId& caller) {
  return {{"key_id", caller.key_id}, {"subject", caller.subject}};
}

CallerId parse_caller(const Json& json) {
  return {string_member(json, "key_id"), string_member(json, "subject")};
}

}  // namespace

void Sessions::share_lists() {
  const std::map<std::string, List> lists = {{"approvals", &Sessions::approvals_here},
                                             {"questions", &Sessions::questions_here},
                                             {"browsers", &Sessions::browsers_here},
                                             {"sandboxed", &Sessions::sandboxed_here}};
  for (const auto& list : lists) {
    cluster_.peers.on(list.first, [this, own = list.second](const std::string&, Json request) {
      return (this->*own)(std::move(request));
    });
  }
}

Task<Json> Sessions::gather(std::string name, List list, Json request) {
  const std::vector<Json> shares = co_await cluster_.peers.ask_all(name, request);
  Json all = co_await (this->*list)(request);
  for (const Json& share : shares) all.insert(all.end(), share.begin(), share.end());
  co_return all;
}

Task<Json> Sessions::approvals_here(Json caller) {
  const CallerId asker = parse_caller(caller);
  Json waiting = Json::array();
  for (const auto& actor : actors_.all()) {
    if (actor->machine() == nullptr || !asker.sees(actor->session().owner)) continue;
    const Approval* approval = actor->machine()->is_busy() ? actor->machine()->turn()->approval() : nullptr;
    if (approval == nullptr) continue;
    waiting.push_back({actor->session().session_id, approval->approval_id, approval->turn_id,
                       approval->call_id, approval->summary, approval->expires_ms});
    co_await actor->committed();
  }
  co_return waiting;
}

Task<std::vector<WaitingApproval>> Sessions::waiting_approvals(CallerId caller) {
  const Json all = co_await gather("approvals", &Sessions::approvals_here, encode_caller(caller));
  std::vector<WaitingApproval> waiting;
  for (const Json& one : all)
    waiting.push_back({one.at(0), {one.at(1), one.at(2), one.at(3), one.at(4), one.at(5)}});
  std::ranges::sort(waiting, {}, [](const WaitingApproval& one) { return one.approval.approval_id; });
  co_return waiting;
}

Task<Json> Sessions::questions_here(Json caller) {
  const CallerId asker = parse_caller(caller);
  Json waiting = Json::array();
  for (const auto& actor : actors_.all()) {
    const SessionMachine* machine = actor->machine();
    if (machine == nullptr || machine->question() == nullptr || !asker.sees(actor->session().owner)) continue;
    waiting.push_back(
        {actor->session().session_id, machine->turn()->id(), event_data(machine->question()->shown, "", {})});
    co_await actor->committed();
  }
  co_return waiting;
}

Task<std::vector<WaitingQuestion>> Sessions::waiting_questions(CallerId caller) {
  const Json all = co_await gather("questions", &Sessions::questions_here, encode_caller(caller));
  std::vector<WaitingQuestion> waiting;
  for (const Json& one : all) {
    if (const auto shown = parse_event(event::Question::kName, one.at(2).get<std::string>()))
      waiting.push_back({one.at(0), one.at(1), std::get<event::Question>(*shown)});
  }
  std::ranges::sort(waiting, {}, [](const WaitingQuestion& one) { return one.shown.question_id; });
  co_return waiting;
}

Task<Json> Sessions::browsers_here(Json caller) {
  const CallerId asker = parse_caller(caller);
  Json connected = Json::array();
  for (const auto& browser : browsers_.all()) {
    if (browser->is_seen_by(asker)) connected.push_back(browser->describe());
  }
  co_return connected;
}

Task<std::vector<Json>> Sessions::connected_browsers(CallerId caller) {
  const Json all = co_await gather("browsers", &Sessions::browsers_here, encode_caller(caller));
  std::vector<Json> connected(all.begin(), all.end());
  std::ranges::sort(connected, {}, [](const Json& one) { return string_member(one, "browser_id"); });
  co_return connected;
}

Task<Json> Sessions::sandboxed_here(Json sessions) {
  Json sandboxed = Json::array();
  for (const Json& session : sessions) {
    const auto actor = actors_.find(session.get<SessionKey>());
    if (actor && actor->machine() != nullptr && actor->machine()->sandbox_number() != 0)
      sandboxed.push_back(session);
  }
  co_return sandboxed;
}

// The database says which of the others' sessions are busy, as their owner may have just died.
Task<std::vector<SessionActivity>> Sessions::activities(std::vector<SessionRecord> sessions) {
  std::vector<SessionKey> elsewhere;
  for (const SessionRecord& session : sessions) {
    if (session.lease.epoch != 0 && !is_here(session.key)) elsewhere.push_back(session.key);
  }
  std::set<SessionKey> busy;
  std::set<SessionKey> sandboxed;
  if (!elsewhere.empty()) {
    busy = co_await cluster_.members.store().busy_among(elsewhere);
    const Json request = elsewhere;
    const Json found = co_await gather("sandboxed", &Sessions::sandboxed_here, request);
    sandboxed = found.get<std::set<SessionKey>>();
  }
  std::vector<SessionActivity> all;
  for (const SessionRecord& session : sessions) {
    const auto actor = actors_.find(session.key);
    const SessionMachine* machine = actor ? actor->machine() : nullptr;
    all.push_back(machine != nullptr
                      ? SessionActivity{machine->is_busy(), machine->sandbox_number() != 0}
                      : SessionActivity{busy.contains(session.key), sandboxed.contains(session.key)});
  }
  co_return all;
}

Task<SessionActivity> Sessions::activity(SessionRecord session) {
  std::vector<SessionRecord> one;
  one.push_back(std::move(session));
  const std::vector<SessionActivity> found = co_await activities(std::move(one));
  co_return found.front();
}

}  // namespace glovebox::gateway

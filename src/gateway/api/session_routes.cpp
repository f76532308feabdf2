#include "event_stream.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/protocol/engines.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

Json describe_session(const SessionRecord& session, const Caller& caller, const Config& config,
                      SessionActivity activity) {
  const auto settings = session.settings.get<SessionSettings>();
  const Confirm usual = settings.confirm_in_effect();
  Json described = {{"session_id", session.session_id},
                    {"subject", session.owner.subject.empty() ? Json() : Json(session.owner.subject)},
                    {"created_at", to_rfc3339(session.created_ms)},
                    {"updated_at", to_rfc3339(session.updated_ms)},
                    {"status", activity.running ? "running" : "idle"},
                    {"has_sandbox", activity.has_sandbox},
                    {"model", caller.model(std::nullopt, config).text()},
                    {"effort", config.model.effort},
                    {"allowed_domains", nullptr},
                    {"instructions", nullptr},
                    {"profile", nullptr},
                    {"confirm", to_string(std::max(caller.key->terms.confirm, usual))},
                    {"secrets", Json::array()},
                    {"browser", "sandbox"},
                    {"engine", kDefaultEngine},
                    {"shell", false},
                    {"script", false}};
  described.update(settings.describe_browser());
  described.update(session.settings);
  return described;
}

Json describe_summary(const SessionSummary& summary) {
  Json described = {
      {"turns", summary.turns}, {"cost_usd", round_usd(summary.cost_usd)}, {"last_turn", nullptr}};
  if (summary.turns > 0) {
    described["last_turn"] = {{"intent", summary.last_intent},
                              {"status", summary.last_status.empty() ? "running" : summary.last_status},
                              {"error", summary.last_error}};
  }
  return described;
}

Task<> create_session(Call& call, const Config& config, Sessions& sessions) {
  const Json body = co_await call.read_json();
  const SessionSettings settings = parse_new_session(body, call.caller, config);
  const SessionRecord session = co_await sessions.create(call.caller, settings);
  call.session_id = session.session_id;
  call.set_location(config.server.link_to("/api/sessions/" + session.session_id));
  co_await call.reply(201, describe_session(session, call.caller, config, SessionActivity()));
}

Task<> list_sessions(Call& call, const Config& config, Sessions& sessions, SessionStore& store) {
  const auto listed = co_await store.list(call.caller.id(), call.cursor(), call.page_size() + 1);
  const std::vector<SessionActivity> activities = co_await sessions.activities(listed);
  const auto describe = [&, next = activities.begin()](const SessionRecord& session) mutable {
    return describe_session(session, call.caller, config, *next++);
  };
  Json page = page_of_rows(listed, call.page_size(), describe, &SessionRecord::key);
  const bool adds_summaries = call.flag_parameter("summary").value_or(false);
  for (std::size_t at = 0; adds_summaries && at < page["items"].size(); ++at) {
    const SessionSummary summary = co_await store.summarize(listed[at].key);
    page["items"][at].update(describe_summary(summary));
  }
  co_await call.reply(200, std::move(page));
}

Task<> get_session(Call& call, const Config& config, Sessions& sessions, SessionStore& store) {
  const SessionRecord session = co_await find_session(call, sessions);
  const SessionActivity activity = co_await sessions.activity(session);
  Json described = describe_session(session, call.caller, config, activity);
  const std::int64_t last_event_id = co_await store.last_event_id(session.key);
  described["last_event_id"] = last_event_id;
  co_await call.reply(200, std::move(described));
}

Task<> delete_session(Call& call, Sessions& sessions) {
  const SessionRecord session = co_await find_session(call, sessions);
  co_await sessions.erase(session);
  co_await call.reply_with_nothing();
}

Task<> suspend_session(Call& call, const Config& config, Sessions& sessions) {
  const SessionRecord session = co_await find_session(call, sessions);
  const Json body = co_await call.read_json();
  std::ignore = Fields(body, {});
  co_await sessions.suspend(session);
  const SessionActivity activity = co_await sessions.activity(session);
  co_await call.reply(200, describe_session(session, call.caller, config, activity));
}

Task<> get_screenshot(Call& call, Sessions& sessions, SessionStore& store) {
  const SessionRecord session = co_await find_session(call, sessions);
  const std::string call_id = call.path_values.at(1);
  const std::int64_t index = call.count_parameter("index").value_or(0);
  const auto jpeg = co_await store.find_screenshot(session, call_id, index);
  if (!jpeg && index > 0) {
    net::HttpResponse past_last{.status = 204};
    co_await call.exchange.respond(std::move(past_last));
    co_return;
  }
  if (!jpeg) {
    throw Error(ErrorCode::kNotFound,
                "The call " + quote(call_id) +
                    R"( has no screenshot. Send "screenshots": true with an intent to keep them.)");
  }
  net::HttpResponse response{.body = *jpeg};
  response.headers.add("Content-Type", "image/jpeg");
  co_await call.exchange.respond(std::move(response));
}

Task<> stream_session_events(Call& call, Sessions& sessions, const TakeoverLinks& links) {
  StreamRange range{.after_id = resume_point(call), .follow = call.flag_parameter("follow").value_or(true)};
  const SessionRecord session = co_await find_session(call, sessions);
  range.session = session.key;
  call.count_as_stream();
  co_await stream_events(call, sessions, links, range);
}

}  // namespace

Routes session_routes(const Config& config, Sessions& sessions, SessionStore& store,
                      const TakeoverLinks& links) {
  return {
      {"POST", "/api/sessions", given(create_session, config, sessions), {Grant::kSandbox}},
      {"GET",
       "/api/sessions",
       given(list_sessions, config, sessions, store),
       {},
       {"limit", "cursor", "summary"}},
      {"GET", "/api/sessions/{session_id}", given(get_session, config, sessions, store)},
      {"DELETE", "/api/sessions/{session_id}", given(delete_session, sessions)},
      {"GET",
       "/api/sessions/{session_id}/events",
       given(stream_session_events, sessions, links),
       {},
       {"after", "follow"}},
      {"GET",
       "/api/sessions/{session_id}/screenshots/{call_id}",
       given(get_screenshot, sessions, store),
       {},
       {"index"}},
      {"POST", "/api/sessions/{session_id}/suspend", given(suspend_session, config, sessions)},
  };
}

}  // namespace glovebox::gateway

#include "call.hpp"
#include "event_stream.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/engines.hpp"
#include "requests.hpp"

namespace glovebox::gateway {
namespace {

Json describe_session(const SessionRecord& session, const Call& call) {
  const SessionActivity activity = call.services.sessions.activity(session.key);
  const Confirm usual = session.settings.get<SessionSettings>().confirm_in_effect();
  Json described = {{"session_id", session.session_id},
                    {"subject", session.owner.subject.empty() ? Json() : Json(session.owner.subject)},
                    {"created_at", to_rfc3339(session.created_ms)},
                    {"updated_at", to_rfc3339(session.updated_ms)},
                    {"status", activity.running ? "running" : "idle"},
                    {"has_sandbox", activity.has_sandbox},
                    {"model", call.caller.model(std::nullopt, call.services.config).text()},
                    {"allowed_domains", nullptr},
                    {"instructions", nullptr},
                    {"profile", nullptr},
                    {"confirm", to_string(std::max(call.caller.key->terms.confirm, usual))},
                    {"secrets", Json::array()},
                    {"browser", "sandbox"},
                    {"engine", kDefaultEngine},
                    {"shell", false}};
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

}  // namespace

Task<> create_session(Call& call) {
  const Json body = co_await call.read_json();
  const SessionSettings settings = parse_new_session(body, call.caller, call.services.config);
  const SessionRecord session = co_await call.services.sessions.create(call.caller, settings);
  call.session_id = session.session_id;
  call.set_location("/api/sessions/" + session.session_id);
  co_await call.reply(201, describe_session(session, call));
}

Task<> list_sessions(Call& call) {
  const auto sessions =
      co_await call.services.store.list(call.caller.id(), call.cursor(), call.page_size() + 1);
  const auto describe = [&call](const SessionRecord& session) { return describe_session(session, call); };
  Json page = page_of_rows(sessions, call.page_size(), describe, &SessionRecord::key);
  const bool adds_summaries = call.flag_parameter("summary").value_or(false);
  for (std::size_t at = 0; adds_summaries && at < page["items"].size(); ++at) {
    const SessionSummary summary = co_await call.services.store.summarize(sessions[at].key);
    page["items"][at].update(describe_summary(summary));
  }
  co_await call.reply(200, std::move(page));
}

Task<> get_session(Call& call) {
  const SessionRecord session = co_await call.find_session();
  Json described = describe_session(session, call);
  const std::int64_t last_event_id = co_await call.services.store.last_event_id(session.key);
  described["last_event_id"] = last_event_id;
  co_await call.reply(200, std::move(described));
}

Task<> delete_session(Call& call) {
  const SessionRecord session = co_await call.find_session();
  co_await call.services.sessions.erase(session);
  co_await call.reply_with_nothing();
}

Task<> suspend_session(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const Json body = co_await call.read_json();
  std::ignore = Fields(body, {});
  co_await call.services.sessions.suspend(session);
  co_await call.reply(200, describe_session(session, call));
}

Task<> get_screenshot(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const std::string call_id = call.path_values.at(1);
  const auto jpeg = co_await call.services.store.find_screenshot(session, call_id);
  if (!jpeg) {
    throw Error(ErrorCode::kNotFound,
                "The call " + quote(call_id) +
                    R"( has no screenshot. Send "screenshots": true with an intent to keep them.)");
  }
  net::HttpResponse response{.body = *jpeg};
  response.headers.add("Content-Type", "image/jpeg");
  co_await call.exchange.respond(std::move(response));
}

Task<> stream_session_events(Call& call) {
  StreamRange range{.after_id = resume_point(call), .follow = call.flag_parameter("follow").value_or(true)};
  const SessionRecord session = co_await call.find_session();
  range.session = session.key;
  call.count_as_stream();
  co_await stream_events(call, range);
}

}  // namespace glovebox::gateway

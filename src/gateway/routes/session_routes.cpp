#include <limits>

#include "call.hpp"
#include "event_stream.hpp"
#include "requests.hpp"

namespace glovebox::gateway {
namespace {

Json describe_session(const SessionRecord& session, const Services& services) {
  const SessionActivity activity = services.sessions.activity(session.key);
  Json described = {{"session_id", session.session_id},
                    {"created_at", to_rfc3339(session.created_ms)},
                    {"updated_at", to_rfc3339(session.updated_ms)},
                    {"status", activity.running ? "running" : "idle"},
                    {"has_sandbox", activity.has_sandbox},
                    {"model", services.config.model.default_model},
                    {"allowed_domains", nullptr},
                    {"instructions", nullptr},
                    {"browser", "sandbox"},
                    {"engine", "native"}};
  described.update(session.settings);
  return described;
}

}  // namespace

Task<> create_session(Call& call) {
  const Json body = co_await call.read_json();
  const SessionSettings settings = parse_new_session(body, call.services.config);
  const SessionRecord session = co_await call.services.sessions.create(call.caller, settings);
  call.session_id = session.session_id;
  call.exchange.extra_headers().add("Location", "/api/sessions/" + session.session_id);
  co_await call.reply(201, describe_session(session, call.services));
}

Task<> list_sessions(Call& call) {
  const SessionKey before = call.count_parameter("cursor").value_or(std::numeric_limits<SessionKey>::max());
  const auto sessions = co_await call.services.store.list(call.caller, before, call.page_size() + 1);
  Json items = Json::array();
  for (const SessionRecord& session : sessions) items.push_back(describe_session(session, call.services));
  Json page = page_of(std::move(items), call.page_size(),
                      [&](std::size_t last) { return std::to_string(sessions[last].key); });
  co_await call.reply(200, std::move(page));
}

Task<> get_session(Call& call) {
  const SessionRecord session = co_await call.find_session();
  Json described = describe_session(session, call.services);
  const std::int64_t last_event_id = co_await call.services.store.last_event_id(session.key);
  described["last_event_id"] = last_event_id;
  co_await call.reply(200, std::move(described));
}

Task<> delete_session(Call& call) {
  const SessionRecord session = co_await call.find_session();
  co_await call.services.sessions.erase(session);
  net::HttpResponse nothing{.status = 204};
  co_await call.exchange.respond(std::move(nothing));
}

Task<> suspend_session(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const Json body = co_await call.read_json();
  std::ignore = Fields(body, {});
  co_await call.services.sessions.suspend(session);
  co_await call.reply(200, describe_session(session, call.services));
}

Task<> stream_session_events(Call& call) {
  StreamRange range{.after_id = resume_point(call), .follow = call.flag_parameter("follow").value_or(true)};
  const SessionRecord session = co_await call.find_session();
  range.session = session.key;
  co_await stream_events(call, range);
}

}  // namespace glovebox::gateway

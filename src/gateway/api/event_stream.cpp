#include "event_stream.hpp"

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/api/takeover_links.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/protocol/event.hpp"
#include "glovebox/protocol/sse.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kHeartbeat = std::chrono::seconds(15);

}  // namespace

std::int64_t resume_point(const Call& call) {
  const std::int64_t after_id = call.count_parameter("after").value_or(0);
  const std::string header = call.exchange.request().headers.get("Last-Event-ID");
  if (header.empty()) return after_id;
  const auto id = parse_count(header);
  if (!id)
    throw invalid_request("Last-Event-ID must be the id of an event, such as 12, not " + quote(header) + ".");
  return *id;
}

Task<> stream_events(Call& call, Sessions& sessions, const TakeoverLinks& links, StreamRange range) {
  EventReader reader = sessions.read_events(range.session, range.after_id);
  net::Headers headers;
  headers.add("Content-Type", "text/event-stream");
  headers.add("X-Accel-Buffering", "no");
  // The stream ends when the peer leaves, and when its key or token does.
  std::stop_source ended;
  const OnExit left([&ended] { ended.request_stop(); });
  const std::stop_callback hung_up(call.exchange.watch_for_hang_up(), [&ended] { ended.request_stop(); });
  spawn(call.exchange.executor(), stop_when_invalid(call.caller, ended));
  co_await call.exchange.begin_stream(200, std::move(headers));

  Deadline heartbeat = after(kHeartbeat);
  for (bool over = false; !over;) {
    const Deadline wait_until = range.follow ? heartbeat : Clock::now();
    // It reads once more after it is told to end, so that it carries the "done" that a revocation causes.
    const bool is_last = ended.stop_requested();
    const std::vector<StoredEvent> events = co_await reader.next(wait_until, ended.get_token());
    over = is_last || (events.empty() && (!range.follow || reader.is_closed()));
    std::string bytes;
    for (const StoredEvent& event : events) {
      if (!range.turn_id.empty() && event.turn_id != range.turn_id) continue;
      if (event.name == event::Question::kName) {
        bytes += encode_sse(event.id, event.name, to_text(links.with_link(parse_own_json(event.data), call)));
      } else {
        bytes += encode_sse(event.id, event.name, event.data);
      }
      over |= event.name == event::Done::kName && !range.turn_id.empty();
    }
    if (is_last) bytes += ": the key or token is no longer valid\n\n";
    if (!over && Clock::now() >= heartbeat) {
      bytes += ": keep-alive\n\n";
      heartbeat = after(kHeartbeat);
    }
    co_await call.exchange.write_stream(bytes);
  }
  co_await call.exchange.end_stream();
}

}  // namespace glovebox::gateway

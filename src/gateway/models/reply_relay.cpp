#include "reply_relay.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{64} * 1024 * 1024;

std::string stream_error_event(const Error& problem) {
  const Json error = {{"type", problem.code() == ErrorCode::kTimeout ? "timeout_error" : "api_error"},
                      {"message", problem.message()}};
  return fmt::format("\nevent: error\ndata: {}\n\n", to_text({{"type", "error"}, {"error", error}}));
}

}  // namespace

// Only whole lines are passed on, so that a key which is split between pieces is still found, and so that an
// error event never follows half a line.
Task<> relay_reply(net::HttpExchange& exchange, ModelAnswer& answer,
                   const std::function<void(std::string_view)>& meter) {
  net::Headers headers;
  headers.add("Content-Type", "text/event-stream");
  co_await exchange.begin_stream(200, std::move(headers));
  std::string held;
  std::size_t total = 0;
  for (bool is_over = false; !is_over;) {
    try {
      const std::string bytes = co_await answer.stream->read();
      total += bytes.size();
      is_over = bytes.empty() || total > kMaxReplyBytes;
      const std::string events = bytes.empty() ? answer.translator->finish() : answer.translator->feed(bytes);
      meter(events);
      held += events;
    } catch (const Error& problem) {
      held = stream_error_event(problem);
      is_over = true;
    }
    const std::size_t whole = held.find_last_of("\r\n") + 1;
    const std::string lines = replace_all(std::string_view(held).substr(0, whole), answer.key, "[key]");
    held.erase(0, whole);
    co_await exchange.write_stream(lines);
  }
  co_await exchange.end_stream();
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/models/usage.hpp"

#include <algorithm>

namespace glovebox::gateway {
namespace {

// The API's counts are running totals. Returns how far this one rose.
std::int64_t raise_to(std::int64_t& total, std::int64_t reported) {
  const std::int64_t rise = std::clamp<std::int64_t>(reported, total, 1'000'000'000) - total;
  total += rise;
  return rise;
}

double dollars(std::int64_t tokens, double price) {
  return static_cast<double>(tokens) * price / 1e6;
}

}  // namespace

Usage UsageMeter::feed(std::string_view bytes) {
  Usage added;
  for (const SseMessage& message : decoder_.feed(bytes)) {
    if (message.name.starts_with("content_block")) continue;
    const Json event = parse_json(message.data);
    const bool starts = member(event, "type") == "message_start";
    const Json& counts = member(starts ? member(event, "message") : event, "usage");
    if (const std::string reason = string_member(member(event, "delta"), "stop_reason"); !reason.empty())
      stop_reason_ = reason;
    added.model_calls += raise_to(total_.model_calls, starts ? 1 : 0);
    added.input_tokens += raise_to(total_.input_tokens, integer_member(counts, "input_tokens"));
    added.output_tokens += raise_to(total_.output_tokens, integer_member(counts, "output_tokens"));
    added.cache_read_tokens +=
        raise_to(total_.cache_read_tokens, integer_member(counts, "cache_read_input_tokens"));
    added.cache_write_tokens +=
        raise_to(total_.cache_write_tokens, integer_member(counts, "cache_creation_input_tokens"));
  }
  added.cost_usd = dollars(added.input_tokens, price_.input) + dollars(added.output_tokens, price_.output) +
                   dollars(added.cache_read_tokens, price_.cache_read) +
                   dollars(added.cache_write_tokens, price_.cache_write);
  return added;
}

}  // namespace glovebox::gateway

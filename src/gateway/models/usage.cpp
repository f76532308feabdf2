#include "glovebox/gateway/models/usage.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "glovebox/protocol/provider_error.hpp"
#include "quick_json.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::int64_t kMostCounted = 1'000'000'000;

// The API's counts are running totals.
void raise_to(std::int64_t& total, std::int64_t reported) {
  total = std::clamp(reported, total, kMostCounted);
}

double cost_of(const Usage& usage, const Tariff& tariff) {
  const Price price = tariff.at(usage.tokens() - usage.output_tokens);
  const auto dollars = [](std::int64_t tokens, double each) {
    return static_cast<double>(tokens) * each / 1e6;
  };
  return dollars(usage.input_tokens, price.input) + dollars(usage.output_tokens, price.output) +
         dollars(usage.cache_read_tokens, price.cache_read) +
         dollars(usage.cache_write_tokens, price.cache_write);
}

// A block that is not text counts from its start, as thinking may show nothing until its end.
std::int64_t output_in(const std::string& type, const Json& event) {
  if (type == kHeldOutputEvent)
    return std::clamp<std::int64_t>(integer_member(event, "bytes"), 0, kMostCounted);
  if (type == "content_block_start") return member(member(event, "content_block"), "type") == "text" ? 0 : 1;
  return 0;
}

// Nothing for an event that is no delta.
std::optional<std::int64_t> output_in_delta(std::string_view text) {
  std::array<unsigned char, 1024> room;
  boost::json::monotonic_resource memory(room.data(), room.size());
  boost::json::error_code malformed;
  const boost::json::value event = boost::json::parse(text, malformed, &memory, {.max_depth = kMaxJsonDepth});
  if (quick_json::string_in(event, "type") != "content_block_delta") return std::nullopt;
  std::int64_t bytes = 0;
  for (const char* field : {"text", "thinking", "partial_json"})
    bytes += std::ssize(quick_json::string_in(quick_json::value_in(event, "delta"), field));
  return bytes;
}

}  // namespace

Usage UsageMeter::feed(std::string_view bytes) {
  const Usage before = total_;
  for (const SseMessage& message : decoder_.feed(bytes)) {
    if (error_status_ != 0) break;
    if (const auto output = output_in_delta(message.data)) {
      output_bytes_ += *output;
    } else {
      take(parse_json(message.data));
    }
  }
  total_.cost_usd = cost_of(total_, tariff_);
  return {total_.model_calls - before.model_calls,
          total_.input_tokens - before.input_tokens,
          total_.output_tokens - before.output_tokens,
          total_.cache_read_tokens - before.cache_read_tokens,
          total_.cache_write_tokens - before.cache_write_tokens,
          total_.cost_usd - before.cost_usd};
}

void UsageMeter::take(const Json& event) {
  const std::string type = string_member(event, "type");
  output_bytes_ += output_in(type, event);
  if (type == "error" && stop_reason_.empty()) {
    error_status_ = status_of_error(member(event, "error"));
    if (output_bytes_ == 0) total_ = {};
  }
  if (type != "message_start" && type != "message_delta") return;
  const Json& counts = member(type == "message_start" ? member(event, "message") : event, "usage");
  if (const std::string reason = string_member(member(event, "delta"), "stop_reason"); !reason.empty())
    stop_reason_ = reason;
  total_.model_calls = 1;
  raise_to(total_.input_tokens, integer_member(counts, "input_tokens"));
  raise_to(total_.output_tokens, integer_member(counts, "output_tokens"));
  raise_to(total_.cache_read_tokens, integer_member(counts, "cache_read_input_tokens"));
  raise_to(total_.cache_write_tokens, integer_member(counts, "cache_creation_input_tokens"));
}

}  // namespace glovebox::gateway

#include "glovebox/protocol/usage.hpp"

#include <cmath>

#include "record_codec.hpp"

namespace glovebox {

double round_usd(double usd) {
  return std::round(usd * 1e9) / 1e9;
}

Usage& Usage::operator+=(const Usage& more) {
  model_calls += more.model_calls;
  input_tokens += more.input_tokens;
  output_tokens += more.output_tokens;
  cache_read_tokens += more.cache_read_tokens;
  cache_write_tokens += more.cache_write_tokens;
  cost_usd += more.cost_usd;
  return *this;
}

void to_json(Json& json, const Usage& usage) {
  json = codec::write(usage);
  json["cost_usd"] = round_usd(usage.cost_usd);
}

void from_json(const Json& json, Usage& usage) {
  usage = codec::read<Usage>(json);
}

}  // namespace glovebox

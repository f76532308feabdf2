#include "glovebox/gateway/door/providers.hpp"

namespace glovebox::gateway {

net::HttpCall Providers::call_to(const std::string& provider, std::string_view path) const {
  net::HttpCall call{.method = "POST",
                     .url = config_.providers.at(provider).url + std::string(path),
                     .idle_limit = seconds(config_.model.stall_s)};
  call.headers.add("Content-Type", "application/json");
  call.headers.add("x-api-key", key_of(provider));
  outbound_.route(call);
  return call;
}

}  // namespace glovebox::gateway

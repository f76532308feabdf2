#include "glovebox/gateway/models/providers.hpp"

namespace glovebox::gateway {

bool Providers::is_usable(const std::string& provider) const {
  if (keys_.contains(provider) || speaks_openai(provider)) return true;
  return provider != "anthropic" && is_local(split_url(config_.providers.at(provider).url).server);
}

std::string Providers::key_of(const std::string& provider) const {
  const auto found = keys_.find(provider);
  return found == keys_.end() ? "" : found->second;
}

net::HttpCall Providers::call_to(const std::string& provider, std::string_view path) const {
  net::HttpCall call{.method = "POST",
                     .url = config_.providers.at(provider).url + std::string(path),
                     .idle_limit = seconds(config_.model.stall_s)};
  call.headers.add("Content-Type", "application/json");
  if (const std::string key = key_of(provider); !key.empty() && speaks_openai(provider)) {
    call.headers.add("Authorization", "Bearer " + key);
  } else if (!key.empty()) {
    call.headers.add("x-api-key", key);
  }
  outbound_.route(call);
  return call;
}

}  // namespace glovebox::gateway

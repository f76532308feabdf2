#include "glovebox/gateway/models/providers.hpp"

namespace glovebox::gateway {

bool Providers::is_usable(const std::string& provider) const {
  if (keys_.contains(provider) || dialect_of(provider).is_key_optional()) return true;
  return provider != "anthropic" && is_local(split_url(config_.providers.at(provider).url).server);
}

std::string Providers::key_of(const std::string& provider) const {
  const auto found = keys_.find(provider);
  return found == keys_.end() ? "" : found->second;
}

const Dialect& Providers::dialect_of(const std::string& provider) const {
  return dialect_named(config_.providers.at(provider).api);
}

net::HttpCall Providers::call_to(const std::string& provider, ProviderRequest request) const {
  net::HttpCall call{.method = std::move(request.method),
                     .url = config_.providers.at(provider).url + request.path,
                     .body = std::move(request.body),
                     .idle_limit = seconds(config_.model.stall_s)};
  call.headers.add("Content-Type", "application/json");
  if (const std::string key = key_of(provider); !key.empty()) dialect_of(provider).add_key(call.headers, key);
  for (const auto& [name, value] : request.headers) call.headers.add(name, value);
  route_(call);
  return call;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/models/providers.hpp"

namespace glovebox::gateway {

bool Providers::is_usable(const std::string& provider) const {
  if (dialect_of(provider).is_key_optional() || !secrets_of(provider).empty()) return true;
  return provider != "anthropic" && is_local(split_url(config_.providers.at(provider).url).server);
}

std::vector<std::string> Providers::secrets_of(const std::string& provider) const {
  std::vector<std::string> values;
  if (const auto key = secrets_.keys.find(provider); key != secrets_.keys.end())
    values.push_back(key->second);
  for (const auto& header : config_.providers.at(provider).headers)
    with_secrets(header.second,
                 [&](const std::string& name) { return values.emplace_back(secrets_.of_headers.at(name)); });
  return values;
}

const Dialect& Providers::dialect_of(const std::string& provider) const {
  return dialect_named(config_.providers.at(provider).api);
}

net::HttpCall Providers::call_to(const std::string& provider, ProviderRequest request) const {
  const ProviderConfig& settings = config_.providers.at(provider);
  net::HttpCall call{.method = "POST",
                     .url = settings.url,
                     .body = std::move(request.body),
                     .idle_limit = seconds(config_.model.stall_s)};
  // A url may end in a query, such as Azure's ?api-version=.
  call.url.insert(std::min(call.url.find('?'), call.url.size()), request.path);
  call.headers.add("Content-Type", "application/json");
  if (const auto key = secrets_.keys.find(provider); key != secrets_.keys.end())
    dialect_of(provider).add_key(call.headers, key->second);
  for (const auto& [name, value] : request.headers) call.headers.add(name, value);
  for (const auto& [name, value] : settings.headers) {
    // Anthropic refuses a blank workspace, which is what an unset variable gives.
    if (value.empty()) continue;
    call.headers.set(name, with_secrets(value, [this](const std::string& secret) {
                       return secrets_.of_headers.at(secret);
                     }));
  }
  route_(call);
  return call;
}

}  // namespace glovebox::gateway

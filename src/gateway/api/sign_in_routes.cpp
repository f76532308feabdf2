#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/identity_provider.hpp"

namespace glovebox::gateway {
namespace {

Task<> describe_resource(Call& call, const Config& config) {
  if (config.oidc.issuer.empty())
    throw Error(ErrorCode::kNotFound, "This gateway has no [oidc]. Send a key in Authorization.");
  Json scopes = Json::array();
  for (const std::string_view scope : split(config.oidc.scope, ' ')) scopes.push_back(scope);
  return call.reply(200,
                    {{"resource", call.public_link(config.server, call.path.ends_with("/mcp") ? "/mcp" : "")},
                     {"resource_name", "Glovebox"},
                     {"authorization_servers", Json::array({config.oidc.issuer})},
                     {"scopes_supported", std::move(scopes)},
                     {"bearer_methods_supported", Json::array({"header"})}});
}

Task<> describe_sign_in(Call& call, const OidcConfig& config, IdentityProvider& company) {
  Json answer = {{"oidc", nullptr}};
  if (company.is_set() && !config.client_id.empty()) {
    const std::string endpoint = co_await company.authorization_endpoint();
    answer["oidc"] = {{"authorization_endpoint", endpoint},
                      {"client_id", config.client_id},
                      {"scope", config.scope},
                      {"audience", config.audience}};
  }
  co_await call.reply(200, std::move(answer));
}

// The console's page may connect only to the gateway, which so asks the provider for it.
Task<> finish_sign_in(Call& call, const OidcConfig& config, IdentityProvider& company) {
  constexpr std::size_t kMaxBytes = std::size_t{16} * 1024;
  if (!company.is_set() || config.client_id.empty())
    throw Error(ErrorCode::kNotFound, "This gateway has no [oidc] client_id. Sign in with a key.");
  const std::string text = co_await call.exchange.read_body(kMaxBytes);
  const Json body = parse_body(text);
  const Fields fields(body, {"code", "code_verifier", "redirect_uri"});
  const std::string token =
      co_await company.redeem(fields.required_string("code"), fields.required_string("code_verifier"),
                              fields.required_string("redirect_uri"));
  Json answer = {{"access_token", token}};
  co_await call.reply(200, std::move(answer));
}

}  // namespace

Routes sign_in_routes(const Config& config, IdentityProvider& company) {
  return {
      {"GET", "/.well-known/oauth-protected-resource", given(describe_resource, config), {}, {}, false},
      {"GET", "/.well-known/oauth-protected-resource/mcp", given(describe_resource, config), {}, {}, false},
      {"GET", "/api/sign-in", given(describe_sign_in, config.oidc, company), {}, {}, false},
      {"POST", "/api/sign-in", given(finish_sign_in, config.oidc, company), {}, {}, false},
  };
}

}  // namespace glovebox::gateway

#include <fmt/format.h>

#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/key_ring.hpp"
#include "glovebox/gateway/access/tokens.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/gateway/session/sessions.hpp"

namespace glovebox::gateway {
namespace {

constexpr double kLongestKeyLifeSeconds = 100 * 365.25 * 86400;
constexpr double kLongestOverlapSeconds = 30 * 86400;
constexpr double kLongestTokenLifeSeconds = 86400;
constexpr double kUsualTokenLifeSeconds = 900;
constexpr std::size_t kMaxAllowedModels = 100;

std::int64_t from_now_ms(double span_s) {
  return now_ms() + static_cast<std::int64_t>(span_s * 1000);
}

std::optional<Grants> read_grants(const Fields& fields) {
  const auto names = fields.strings("grants");
  std::optional<Grants> grants;
  if (names) fields.blame("grants", [&] { grants = Grants(*names); });
  return grants;
}

std::optional<std::string> read_tier(const Fields& fields, const Config& config) {
  auto tier = fields.string("tier");
  if (tier && !config.tiers.contains(*tier))
    throw fields.error("tier", fmt::format("is not in the gateway's config. Add [tiers.{}], or leave it out.",
                                           quote(*tier)));
  return tier;
}

std::optional<std::int64_t> read_expiry(const Fields& fields) {
  const auto life_s = fields.number("ttl_s", 0.001, kLongestKeyLifeSeconds);
  const auto text = fields.string("expires_at");
  if (life_s && text) throw fields.error("ttl_s", "and \"expires_at\" say the same thing. Send one.");
  if (life_s) return from_now_ms(*life_s);
  const auto time = parse_rfc3339(text.value_or(""));
  if (text && time.value_or(0) <= now_ms())
    throw fields.error("expires_at", "must be a time to come, like 2099-01-31T12:00:00Z.");
  return time;
}

std::optional<std::vector<std::string>> read_models(const Fields& fields, const Config& config) {
  auto models = fields.strings("allowed_models");
  if (!models) return std::nullopt;
  if (models->empty() || models->size() > kMaxAllowedModels)
    throw fields.error("allowed_models",
                       "must name 1 to 100 models. For none, leave out the grant \"intent\".");
  for (std::string& model : *models)
    fields.blame("allowed_models", [&] { model = config.resolve_model(model).text(); });
  return models;
}

// A field that the body leaves out keeps its value in `terms`, which are those of the caller's own key.
KeyTerms parse_terms(const Json& body, KeyTerms terms, const Config& config) {
  const Fields fields(body, {"name", "grants", "expires_at", "ttl_s", "allowed_domains", "allowed_models",
                             "confirm", "tier"});
  terms.name = read_name(fields, "name").value_or(fields.required_string("name"));
  const auto grants = read_grants(fields);
  if (!grants) throw fields.error("grants", R"(is required. To run intents, give it ["intent", "sandbox"].)");
  terms.grants = *grants;
  terms.expires_ms = read_expiry(fields).value_or(terms.expires_ms);
  if (auto domains = read_allowed_domains(fields)) terms.allowed_domains = std::move(domains);
  if (auto models = read_models(fields, config)) terms.allowed_models = std::move(models);
  terms.confirm = read_confirm(fields).value_or(terms.confirm);
  terms.tier = read_tier(fields, config).value_or(terms.tier);
  return terms;
}

// Whoever makes or rotates a key learns its secret, so that key must allow no more than the caller's own.
void require_within_own(const KeyTerms& terms, const Caller& caller) {
  if (const auto field = terms.wider_than(caller.key->terms))
    throw Error(
        ErrorCode::kNotGranted,
        fmt::format("That key's \"{}\" would allow more than this key's. Use the owner key.", *field));
}

std::shared_ptr<const Key> find_key(const Call& call, const KeyRing& keys) {
  auto key = keys.find(call.path_values.at(0));
  if (!key) throw no_such_key();
  if (key->key_id == kOwnerKeyId)
    throw Error(ErrorCode::kConflict,
                "The owner key is a secret of the gateway. Replace owner_key, and send it SIGHUP.");
  return key;
}

Json describe_key(const std::shared_ptr<const Key>& key) {
  Json described = key->terms;
  described["key_id"] = key->key_id;
  described["created_at"] = to_rfc3339(key->created_ms);
  return described;
}

void audit_key_change(const Call& call, Audit& audit, const char* kind, const Key& key) {
  audit.record(call.audit_entry(kind, fmt::format("{} {}", key.key_id, to_text(key.terms))));
}

Task<> reply_with_secret(Call& call, int status, const IssuedKey& issued) {
  co_await call.cluster.peers.announce_change();
  Json described = describe_key(issued.key);
  described["key"] = issued.secret;
  co_await call.reply(status, std::move(described));
}

Task<> describe_caller(Call& call) {
  const Caller& caller = call.caller;
  return call.reply(200, {{"key_id", caller.key->key_id},
                          {"name", caller.key->terms.name},
                          {"subject", caller.subject.empty() ? Json() : Json(caller.subject)},
                          {"grants", caller.grants.names()}});
}

Task<> create_key(Call& call, const Config& config, KeyRing& keys, Audit& audit) {
  const Json body = co_await call.read_json();
  const KeyTerms terms = parse_terms(body, call.caller.key->terms, config);
  require_within_own(terms, call.caller);
  const IssuedKey issued = co_await keys.create(terms);
  audit_key_change(call, audit, audit_kind::kKeyCreated, *issued.key);
  co_await reply_with_secret(call, 201, issued);
}

Task<> list_keys(Call& call, KeyRing& keys) {
  const auto listed = keys.list(call.cursor(), call.page_size() + 1);
  return call.reply(200, page_of_rows(listed, call.page_size(), describe_key, &Key::number));
}

Task<> revoke_key(Call& call, Sessions& sessions, KeyRing& keys, Audit& audit) {
  const auto key = find_key(call, keys);
  co_await keys.revoke(key->key_id);
  audit_key_change(call, audit, audit_kind::kKeyRevoked, *key);
  const IndexedTask end_everywhere = [&](std::size_t at) {
    return at == 0 ? sessions.end_work_of(key) : call.cluster.peers.announce_change();
  };
  co_await run_side_by_side(2, 2, end_everywhere);
  co_await call.reply_with_nothing();
}

Task<> rotate_key(Call& call, KeyRing& keys, Audit& audit) {
  const auto key = find_key(call, keys);
  const Json body = co_await call.read_json();
  const double overlap_s =
      Fields(body, {"overlap_s"}).number("overlap_s", 0, kLongestOverlapSeconds).value_or(0);
  require_within_own(key->terms, call.caller);
  const IssuedKey issued = co_await keys.rotate(key->key_id, seconds(overlap_s));
  audit_key_change(call, audit, audit_kind::kKeyRotated, *key);
  co_await reply_with_secret(call, 200, issued);
}

Task<> issue_token(Call& call, const Config& config, const Tokens& tokens, Audit& audit) {
  const Json body = co_await call.read_json();
  const Fields fields(body, {"subject", "ttl_s", "grants", "tier"});
  const Grants allowed = call.caller.grants.for_tokens();
  const double life_s =
      fields.number("ttl_s", 0.001, kLongestTokenLifeSeconds).value_or(kUsualTokenLifeSeconds);
  // A JWT's expiry is in whole seconds.
  const std::int64_t expires_ms =
      (std::min(from_now_ms(life_s), call.caller.key->terms.expires_ms) + 999) / 1000 * 1000;
  const TokenClaims claims{
      {call.caller.key->key_id, read_name(fields, "subject").value_or(fields.required_string("subject"))},
      read_grants(fields).value_or(allowed),
      read_tier(fields, config).value_or(""),
      expires_ms};
  if (!allowed.covers(claims.grants)) {
    throw Error(ErrorCode::kNotGranted,
                fmt::format("\"grants\" may hold only {}: this key's own, without tokens, admin and metrics.",
                            to_text(allowed.names())));
  }
  Json answer = {{"subject", claims.caller.subject},
                 {"grants", claims.grants.names()},
                 {"expires_at", to_rfc3339(expires_ms)}};
  audit.record(call.audit_entry(audit_kind::kTokenIssued, to_text(answer)));
  answer["token"] = tokens.issue(claims);
  co_await call.reply(201, std::move(answer));
}

}  // namespace

Routes key_routes(const Config& config, Sessions& sessions, KeyRing& keys, const Tokens& tokens,
                  Audit& audit) {
  return {
      {"POST", "/api/keys", given(create_key, config, keys, audit), {Grant::kAdmin}},
      {"GET", "/api/keys", given(list_keys, keys), {Grant::kAdmin}, {"limit", "cursor"}},
      {"DELETE", "/api/keys/{key_id}", given(revoke_key, sessions, keys, audit), {Grant::kAdmin}},
      {"POST", "/api/keys/{key_id}/rotate", given(rotate_key, keys, audit), {Grant::kAdmin}},
      {"POST", "/api/tokens", given(issue_token, config, tokens, audit), {Grant::kTokens}},
      {"GET", "/api/me", describe_caller},
  };
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/access/caller.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

Scope scope_of(CallerId id, const std::string& tier, const Config& config) {
  if (tier.empty()) return {std::move(id), config.limits, "[limits]"};
  const auto found = config.tiers.find(tier);
  if (found == config.tiers.end())
    throw Error(ErrorCode::kNotGranted,
                fmt::format("The tier {} is no longer in the gateway's config. Ask its owner.", quote(tier)));
  return {std::move(id), found->second, fmt::format("[tiers.{}]", tier)};
}

bool has_outdated_token(const Caller& caller) {
  return !caller.subject.empty() && caller.token_generation != caller.key->token_generation;
}

}  // namespace

std::shared_ptr<const Key> nobodys_key() {
  static const auto key =
      std::make_shared<const Key>(Key{.terms = {.allowed_domains = std::vector<std::string>()}});
  return key;
}

std::int64_t Caller::valid_until_ms() const {
  if (key->revoked || has_outdated_token(*this)) return 0;
  const std::int64_t until = std::min(key->terms.expires_ms, token_expires_ms);
  if (secret_hash.empty() || secret_hash == key->hash) return until;
  return secret_hash == key->previous_hash ? std::min(until, key->previous_until_ms) : 0;
}

void Caller::require_valid() const {
  const std::int64_t now = now_ms();
  if (now < valid_until_ms()) return;
  if (key->revoked) throw Error(ErrorCode::kUnauthenticated, "The key was revoked. Ask for a new one.");
  if (now >= key->terms.expires_ms)
    throw Error(ErrorCode::kUnauthenticated, "The key has expired. Ask for a new one.");
  if (now >= token_expires_ms || has_outdated_token(*this))
    throw Error(ErrorCode::kUnauthenticated, "The token has expired. Get a new one.");
  throw Error(ErrorCode::kUnauthenticated, "The key was rotated. Use its new value.");
}

void Caller::require(Grant grant) const {
  if (grants.has(grant)) return;
  throw Error(ErrorCode::kNotGranted,
              fmt::format("This needs the grant \"{0}\", which the {1} lacks. Ask for a {1} that has it.",
                          to_string(grant), subject.empty() ? "key" : "token"));
}

std::vector<Scope> Caller::scopes(const Config& config) const {
  std::vector<Scope> scopes;
  scopes.push_back(scope_of({key->key_id, ""}, key->terms.tier, config));
  if (!subject.empty()) scopes.push_back(scope_of(id(), tier.empty() ? key->terms.tier : tier, config));
  return scopes;
}

ModelName Caller::model(const std::optional<std::string>& asked, const Config& config) const {
  ModelName name = config.resolve_model(asked.value_or(""));
  const auto& allowed = key->terms.allowed_models;
  if (!allowed || std::ranges::count(*allowed, name.text()) > 0) return name;
  if (!asked && !allowed->empty()) return config.resolve_model(allowed->front());
  throw Error(ErrorCode::kNotGranted,
              fmt::format("The \"model\" {} is not among the key's allowed_models: {}.", quote(name.text()),
                          to_text(*allowed)));
}

Json to_stored(const Caller& caller) {
  return {{"key_id", caller.key->key_id},
          {"grants", caller.grants.names()},
          {"subject", caller.subject},
          {"tier", caller.tier}};
}

Caller caller_from_stored(const Json& stored) {
  return {.grants = Grants(stored.at("grants").get<std::vector<std::string>>()),
          .subject = string_member(stored, "subject"),
          .tier = string_member(stored, "tier")};
}

Task<> stop_when_invalid(Caller caller, std::stop_source stop) {
  constexpr std::int64_t kLongestWaitMs = 3'600'000;  // then it looks again, as the wall clock can jump
  while (!stop.stop_requested() && now_ms() < caller.valid_until_ms()) {
    const std::chrono::milliseconds wait(std::min(caller.valid_until_ms() - now_ms(), kLongestWaitMs));
    co_await caller.key->changed.wait(after(wait), stop.get_token());
  }
  stop.request_stop();
}

}  // namespace glovebox::gateway

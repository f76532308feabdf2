#pragma once

#include <memory>
#include <string>
#include <vector>

#include "glovebox/gateway/access/key.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// One of the two levels at which a caller is limited: its key, with all the key's subjects, or its subject.
struct Scope {
  CallerId id;
  const Tier& limits;
  std::string section;  // of the config, such as "[tiers.free]"

  [[nodiscard]] std::string_view who() const { return id.subject.empty() ? "This key" : "This user"; }
};

// The key of a caller who has not signed in. It allows nothing.
std::shared_ptr<const Key> nobodys_key();

// Who sent a request, and what their key or token allows. The default caller may do nothing.
struct Caller {
  std::shared_ptr<const Key> key = nobodys_key();
  Grants grants;
  std::string secret_hash;  // of the key's secret that was sent; empty for a token
  // These four come from a token.
  std::string subject;
  std::string tier;
  std::int64_t token_expires_ms = kNoExpiry;
  int token_generation = 0;  // the key's, at sign-in

  [[nodiscard]] CallerId id() const { return {key->key_id, subject}; }
  [[nodiscard]] bool is_owner() const { return key->key_id == kOwnerKeyId && subject.empty(); }
  // A rotation or a revocation brings it forward, so read it again whenever the key has changed.
  [[nodiscard]] std::int64_t valid_until_ms() const;

  // The first throws unauthenticated, and the second not_granted.
  void require_valid() const;
  void require(Grant grant) const;

  // Throws not_granted if a tier has left the config.
  [[nodiscard]] std::vector<Scope> scopes(const Config& config) const;
  // The model that was asked for; if none was, the default, or else the key's first. Throws not_granted.
  [[nodiscard]] ModelName model(const std::optional<std::string>& asked, const Config& config) const;
};

// For work that goes on after its request. Of the key it has only the "key_id", and of a token no expiry.
Json to_stored(const Caller& caller);
// It has no key yet.
Caller caller_from_stored(const Json& stored);

// Requests a stop when the caller's key or token is no longer valid. Also ends if another requests that stop.
Task<> stop_when_invalid(Caller caller, std::stop_source stop);

}  // namespace glovebox::gateway

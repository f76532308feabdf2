#include "glovebox/gateway/access/gatekeeper.hpp"

#include <fmt/format.h>

#include "glovebox/gateway/access/client_address.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxNetworksTracked = 100000;

std::string name_of(const Scope& scope) {
  return scope.id.key_id + "/" + scope.id.subject;
}

bool takes_share(const std::vector<Scope>& scopes, int Tier::* limit) {
  const int of_key = scopes.front().limits.*limit;
  const int own = scopes.back().limits.*limit;
  return scopes.size() > 1 && of_key != 0 && (own == 0 || own >= of_key);
}

// Counts the request, or else gives the refusal.
std::optional<Error> try_to_count(RateWindows& windows, const std::vector<Scope>& scopes, Deadline now) {
  const Scope& key = scopes.front();
  const int of_key = key.limits.requests_per_minute;
  const bool shares = takes_share(scopes, &Tier::requests_per_minute);
  // This comes first, as its wait is the longest.
  if (const auto wait =
          shares ? windows.wait_for_share(name_of(scopes.back()), name_of(key), of_key, now) : std::nullopt) {
    return Error(ErrorCode::kRateLimited,
                 fmt::format("This user has had their share of the key's {} requests for the minute. Wait, "
                             "or raise {} requests_per_minute.",
                             of_key, key.section),
                 to_seconds(*wait));
  }
  for (const Scope& scope : scopes) {
    if (const auto wait = windows.wait_for_room(name_of(scope), scope.limits.requests_per_minute, now)) {
      return Error(
          ErrorCode::kRateLimited,
          fmt::format("{} has made its {} requests for the minute. Wait, or raise {} requests_per_minute.",
                      scope.who(), scope.limits.requests_per_minute, scope.section),
          to_seconds(*wait));
    }
  }
  for (const Scope& scope : scopes) {
    if (shares || scope.limits.requests_per_minute != 0) windows.count(name_of(scope), now);
  }
  return std::nullopt;
}

}  // namespace

// An address that has failed too often is locked out of the owner key only, as that is the one key that a
// person may have chosen, and so can be guessed. One user thus cannot lock out all who share an address.
Caller Gatekeeper::sign_in(const std::string& credential, const std::string& address, Deadline now) {
  if (credential.empty())
    throw Error(ErrorCode::kUnauthenticated,
                "No key was sent. Add the header \"Authorization: Bearer KEY\".");
  const std::string network = network_of(address);
  const auto wait = failed_sign_ins_.wait_for_room(network, config_.limits.failed_sign_ins_per_minute, now);
  try {
    Caller caller = identify(credential);
    if (!caller.is_owner()) return caller;
    if (!wait && owners_networks_.size() < kMaxNetworksTracked) owners_networks_.insert(network);
    if (!wait || owners_networks_.contains(network)) return caller;
  } catch (const Error&) {
    if (!wait) {
      if (failed_sign_ins_.size() < kMaxNetworksTracked) failed_sign_ins_.count(network, now);
      throw;
    }
  }
  throw Error(ErrorCode::kRateLimited,
              "Too many sign-ins from this address have failed. Check the key, and wait.",
              to_seconds(wait.value_or(Duration())));
}

Caller Gatekeeper::sign_in_by_address(const std::string& token, const std::string& session_id,
                                      const std::string& address, Deadline now) {
  if (auto caller = open_ticket(token, session_id, sealer_, keys_)) return std::move(*caller);
  if (std::ranges::count(token, '.') != 2 || keys_.find_by_hash(hash_of_key(token))) {
    throw Error(ErrorCode::kUnauthenticated,
                "An address may hold only a short-lived token. Send the key in Authorization, or POST to "
                "this route for an address.");
  }
  return sign_in(token, address, now);
}

Caller Gatekeeper::identify(const std::string& credential) const {
  Caller caller{.secret_hash = hash_of_key(credential)};
  if (const auto key = keys_.find_by_hash(caller.secret_hash)) {
    caller.key = key;
    caller.grants = key->terms.grants;
  } else if (const auto claims = tokens_.read(credential)) {
    const auto issuer = keys_.find(claims->caller.key_id);
    if (!issuer) throw Error(ErrorCode::kUnauthenticated, "The key that made this token was revoked.");
    const Grants allowed = issuer->terms.grants.for_tokens();
    caller = {.key = issuer,
              .grants = claims->grants.within(allowed),
              .subject = claims->caller.subject,
              .tier = claims->tier,
              .token_expires_ms = claims->expires_ms,
              .token_generation = issuer->token_generation};
  } else if (company_.is_concerned_with(credential)) {
    const IdentityProvider::User user = company_.verify(credential);
    const auto key = keys_.find(config_.oidc.key_id);
    if (!key)
      throw Error(ErrorCode::kUnauthenticated,
                  "The key of [oidc] key_id does not exist, or was revoked. Tell the gateway's owner.");
    caller = {.key = key,
              .grants = key->terms.grants.for_tokens(),
              .subject = user.subject,
              .token_expires_ms = user.expires_ms,
              .token_generation = key->token_generation};
  } else {
    throw Error(
        ErrorCode::kUnauthenticated,
        "The key is not known: it is wrong, or was revoked. The gateway's log says at its start where "
        "the owner key is.");
  }
  caller.require_valid();
  return caller;
}

void Gatekeeper::count_request(const Caller& caller, Deadline now) {
  if (const auto refusal = try_to_count(requests_, caller.scopes(config_), now)) throw Error(*refusal);
}

void Gatekeeper::count_urgent_request(const Caller& caller, Deadline now) {
  const std::vector<Scope> scopes = caller.scopes(config_);
  if (!try_to_count(requests_, scopes, now)) return;
  if (const auto refusal = try_to_count(reserve_, scopes, now)) throw Error(*refusal);
}

std::shared_ptr<void> Gatekeeper::open_stream(const Caller& caller) {
  const std::vector<Scope> scopes = caller.scopes(config_);
  const auto open_in = [this](const Scope& scope) {
    const auto open = streams_->find(scope.id);
    return open == streams_->end() ? 0 : open->second;
  };
  std::vector<CallerId> ids;
  for (const Scope& scope : scopes) {
    if (scope.limits.max_streams != 0 && open_in(scope) >= scope.limits.max_streams) {
      throw Error(
          ErrorCode::kQuotaExceeded,
          fmt::format("{} has {} streams or waiting requests open. Close one, or raise {} max_streams.",
                      scope.who(), open_in(scope), scope.section));
    }
    ids.push_back(scope.id);
  }
  const Scope& key = scopes.front();
  if (takes_share(scopes, &Tier::max_streams) &&
      open_in(scopes.back()) >= key.limits.max_streams - open_in(key)) {
    throw Error(
        ErrorCode::kQuotaExceeded,
        fmt::format(
            "This user has their share of the key's {} streams open. Close one, or raise {} max_streams.",
            key.limits.max_streams, key.section));
  }
  for (const CallerId& id : ids) ++(*streams_)[id];
  return std::make_shared<OnExit>([streams = streams_, ids] {
    for (const CallerId& id : ids) {
      if (--(*streams)[id] == 0) streams->erase(id);
    }
  });
}

}  // namespace glovebox::gateway

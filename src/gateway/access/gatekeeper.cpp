#include "glovebox/gateway/access/gatekeeper.hpp"

#include <fmt/format.h>

#include "glovebox/gateway/access/client_address.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxNetworksTracked = 100000;

std::string name_of(const Scope& scope) {
  return scope.id.key_id + "/" + scope.id.subject;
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
              .token_expires_ms = claims->expires_ms};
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
  const std::vector<Scope> scopes = caller.scopes(config_);
  for (const Scope& scope : scopes) {
    if (const auto wait = requests_.wait_for_room(name_of(scope), scope.limits.requests_per_minute, now)) {
      throw Error(
          ErrorCode::kRateLimited,
          fmt::format("{} has made its {} requests for the minute. Wait, or raise {} requests_per_minute.",
                      scope.who(), scope.limits.requests_per_minute, scope.section),
          to_seconds(*wait));
    }
  }
  for (const Scope& scope : scopes) {
    if (scope.limits.requests_per_minute != 0) requests_.count(name_of(scope), now);
  }
}

std::shared_ptr<void> Gatekeeper::open_stream(const Caller& caller) {
  std::vector<CallerId> ids;
  for (const Scope& scope : caller.scopes(config_)) {
    const auto open = streams_->find(scope.id);
    if (scope.limits.max_streams != 0 && open != streams_->end() &&
        open->second >= scope.limits.max_streams) {
      throw Error(
          ErrorCode::kQuotaExceeded,
          fmt::format("{} has {} streams or waiting requests open. Close one, or raise {} max_streams.",
                      scope.who(), open->second, scope.section));
    }
    ids.push_back(scope.id);
  }
  for (const CallerId& id : ids) ++(*streams_)[id];
  return std::make_shared<OnExit>([streams = streams_, ids] {
    for (const CallerId& id : ids) {
      if (--(*streams)[id] == 0) streams->erase(id);
    }
  });
}

}  // namespace glovebox::gateway

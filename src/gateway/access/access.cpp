#include "glovebox/gateway/access/access.hpp"

#include "glovebox/common/error.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {

std::string Authenticator::identify(const net::HttpHead& request) const {
  const std::string key = request.bearer("Authorization");
  if (key.empty())
    throw Error("unauthenticated", "No key was sent. Add the header \"Authorization: Bearer KEY\".");
  if (!secrets_equal(key, owner_key_)) {
    throw Error("unauthenticated",
                "The key is not known. The gateway's log says at its start where the owner key is.");
  }
  return "owner";
}

std::optional<Duration> RateLimiter::admit(const std::string& caller, Deadline now) {
  if (limit_ == 0) return std::nullopt;
  constexpr auto kWindow = std::chrono::minutes(1);
  std::deque<Deadline>& times = admitted_[caller];
  while (!times.empty() && times.front() + kWindow <= now) times.pop_front();
  if (times.size() >= limit_) return times.front() + kWindow - now;
  times.push_back(now);
  return std::nullopt;
}

}  // namespace glovebox::gateway

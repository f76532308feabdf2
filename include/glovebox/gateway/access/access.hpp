#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "glovebox/common/net/http.hpp"

namespace glovebox::gateway {

// Says who is calling.
class Authenticator {
 public:
  explicit Authenticator(std::string owner_key) : owner_key_(std::move(owner_key)) {}

  // The caller's id. Throws unauthenticated.
  [[nodiscard]] std::string identify(const net::HttpHead& request) const;

 private:
  std::string owner_key_;
};

// Lets each caller make so many requests in any 60 seconds. 0 is no limit.
class RateLimiter {
 public:
  explicit RateLimiter(int requests_per_minute) : limit_(static_cast<std::size_t>(requests_per_minute)) {}

  // Counts the request, or else says how long the caller must wait.
  std::optional<Duration> admit(const std::string& caller, Deadline now);

 private:
  std::size_t limit_;
  std::map<std::string, std::deque<Deadline>> admitted_;
};

}  // namespace glovebox::gateway

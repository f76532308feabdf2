#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/protocol/grant.hpp"

namespace glovebox::gateway {

std::string to_string(Grant grant);

// A set of grants. It is empty by default, and so allows nothing.
class Grants {
 public:
  Grants() = default;
  // Throws invalid_request for a name that is no grant.
  explicit Grants(const std::vector<std::string>& names);
  static Grants all();

  [[nodiscard]] bool has(Grant grant) const { return (bits_ & bit_of(grant)) != 0; }
  [[nodiscard]] bool has_any(const std::vector<Grant>& grants) const {
    return std::ranges::any_of(grants, [this](Grant grant) { return has(grant); });
  }
  [[nodiscard]] Grants without(Grant grant) const;
  // Those of them that a token may hold.
  [[nodiscard]] Grants for_tokens() const {
    return without(Grant::kTokens).without(Grant::kAdmin).without(Grant::kMetrics);
  }
  [[nodiscard]] Grants within(Grants bound) const;
  [[nodiscard]] bool covers(Grants other) const { return (other.bits_ & ~bits_) == 0; }
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  static unsigned bit_of(Grant grant) { return 1U << static_cast<unsigned>(grant); }

  unsigned bits_ = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// How many of something each caller holds, and what is then fair. Keys are weighed against each other first,
// and then the subjects of one key, so a key gains nothing by having many subjects.
class Shares {
 public:
  void add(const CallerId& caller);
  void remove(const CallerId& caller);
  [[nodiscard]] int total() const { return total_; }

  // The order in which to serve these waiters, as their indexes: whoever would hold fewest, then whoever was
  // served longest ago, then the first to come.
  [[nodiscard]] std::vector<std::size_t> order_of(const std::vector<CallerId>& waiters) const;
  // The caller who holds most, if it could give this one one and still hold as many.
  [[nodiscard]] std::optional<CallerId> far_ahead_of(const CallerId& caller) const;
  // Whether the caller may have one more although all `capacity` are taken, as others have more than their
  // part.
  [[nodiscard]] bool is_owed_one(const CallerId& caller, int capacity) const;
  // Forgets when those who neither hold nor wait were served.
  void forget_all_but(const std::vector<CallerId>& waiters);

 private:
  struct Share {
    int held = 0;
    std::uint64_t last_served = 0;
  };
  using Group = std::map<std::string, Share>;

  [[nodiscard]] const Group& subjects_of(const std::string& key_id) const;
  static Share share_in(const Group& group, const std::string& name);
  static const std::string* far_ahead_in(const Group& group, int of);
  static bool is_below_part(const Group& group, const std::string& name, int capacity);

  Group keys_;
  std::map<std::string, Group> subjects_;  // by key
  int total_ = 0;
  std::uint64_t served_ = 0;
};

}  // namespace glovebox::gateway

#include "glovebox/gateway/sandbox/shares.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace glovebox::gateway {

void Shares::add(const CallerId& caller) {
  ++total_;
  ++served_;
  for (Share* share : {&keys_[caller.key_id], &subjects_[caller.key_id][caller.subject]})
    *share = {share->held + 1, served_};
}

void Shares::remove(const CallerId& caller) {
  --total_;
  --keys_.at(caller.key_id).held;
  --subjects_.at(caller.key_id).at(caller.subject).held;
}

std::vector<std::size_t> Shares::order_of(const std::vector<CallerId>& waiters) const {
  std::vector<std::size_t> order(waiters.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::pair<int, std::uint64_t>> ranks(waiters.size());
  for (const bool among_keys : {false, true}) {
    std::map<CallerId, int> ahead;  // of the same subject, or key
    for (const std::size_t index : order) {
      const auto& [key_id, subject] = waiters[index];
      const Share share = among_keys ? share_in(keys_, key_id) : share_in(subjects_of(key_id), subject);
      ranks[index] = {share.held + ahead[{key_id, among_keys ? "" : subject}]++, share.last_served};
    }
    std::ranges::stable_sort(order, {}, [&ranks](std::size_t index) { return ranks[index]; });
  }
  return order;
}

std::optional<CallerId> Shares::far_ahead_of(const CallerId& caller) const {
  if (const std::string* key_id = far_ahead_in(keys_, share_in(keys_, caller.key_id).held))
    return CallerId{*key_id, *far_ahead_in(subjects_of(*key_id), -1)};
  const Group& fellows = subjects_of(caller.key_id);
  const std::string* subject = far_ahead_in(fellows, share_in(fellows, caller.subject).held);
  return subject != nullptr ? std::optional(CallerId{caller.key_id, *subject}) : std::nullopt;
}

// A key can make subjects at will, so what they add has a bound.
bool Shares::is_owed_one(const CallerId& caller, int capacity) const {
  const int of_key = share_in(keys_, caller.key_id).held;
  return is_below_part(keys_, caller.key_id, capacity) ||
         (of_key < 2 * capacity &&
          is_below_part(subjects_of(caller.key_id), caller.subject, std::min(of_key, capacity)));
}

void Shares::forget_all_but(const std::vector<CallerId>& waiters) {
  const std::set<CallerId> waiting(waiters.begin(), waiters.end());
  for (auto key = subjects_.begin(); key != subjects_.end();) {
    std::erase_if(key->second, [&](const auto& subject) {
      return subject.second.held == 0 && !waiting.contains({key->first, subject.first});
    });
    const auto next_waiter = waiting.lower_bound({key->first, ""});
    const bool is_known =
        !key->second.empty() || (next_waiter != waiting.end() && next_waiter->key_id == key->first);
    if (!is_known) keys_.erase(key->first);
    key = is_known ? std::next(key) : subjects_.erase(key);
  }
}

const Shares::Group& Shares::subjects_of(const std::string& key_id) const {
  static const Group none;
  const auto found = subjects_.find(key_id);
  return found == subjects_.end() ? none : found->second;
}

Shares::Share Shares::share_in(const Group& group, const std::string& name) {
  const auto found = group.find(name);
  return found == group.end() ? Share() : found->second;
}

const std::string* Shares::far_ahead_in(const Group& group, int of) {
  const auto most =
      std::ranges::max_element(group, {}, [](const auto& member) { return member.second.held; });
  return most != group.end() && most->second.held >= of + 2 ? &most->first : nullptr;
}

bool Shares::is_below_part(const Group& group, const std::string& name, int capacity) {
  const int held = share_in(group, name).held;
  const auto members = std::ssize(group) + (group.contains(name) ? 0 : 1);
  return (held == 0 || held < capacity / members) && far_ahead_in(group, held) != nullptr;
}

}  // namespace glovebox::gateway

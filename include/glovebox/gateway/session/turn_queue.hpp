#pragma once

#include <deque>
#include <optional>
#include <string>

#include "glovebox/gateway/session/turn_request.hpp"

namespace glovebox::gateway {

// The turns of a session that have not started: an interrupt first, and the others in order of arrival.
class TurnQueue {
 public:
  static constexpr std::size_t kMaxTurns = 64;

  // Throws rate_limited if it holds kMaxTurns.
  void require_room() const;
  void push(TurnRequest request);
  // These give nothing if there is no such turn.
  std::optional<TurnRequest> pop();
  std::optional<TurnRequest> remove(const std::string& turn_id);
  [[nodiscard]] bool needs_approvals() const {
    return std::ranges::any_of(waiting_,
                               [](const TurnRequest& one) { return one.confirm() != Confirm::kNone; });
  }

 private:
  std::deque<TurnRequest> waiting_;
};

}  // namespace glovebox::gateway

#include "glovebox/gateway/session/turn_queue.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace glovebox::gateway {

void TurnQueue::require_room() const {
  if (waiting_.size() < kMaxTurns) return;
  throw Error(ErrorCode::kRateLimited,
              fmt::format("The session already has {} turns waiting. Let some finish.", waiting_.size()));
}

void TurnQueue::push(TurnRequest request) {
  const auto place = request.interrupt ? waiting_.begin() : waiting_.end();
  waiting_.insert(place, std::move(request));
}

std::optional<TurnRequest> TurnQueue::pop() {
  return waiting_.empty() ? std::nullopt : remove(waiting_.front().turn_id);
}

std::optional<TurnRequest> TurnQueue::remove(const std::string& turn_id) {
  const auto found = std::ranges::find(waiting_, turn_id, &TurnRequest::turn_id);
  if (found == waiting_.end()) return std::nullopt;
  TurnRequest request = std::move(*found);
  waiting_.erase(found);
  return request;
}

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// A webhook's message, with what has come of it so far.
struct Delivery {
  std::int64_t key = 0;
  std::string delivery_id;
  CallerId owner;
  std::string status;  // "pending", "delivered" or "failed"
  std::int64_t due_ms = 0;
  std::int64_t created_ms = 0;
  Json attempts;
  Json content;  // null if the storage key does not open it
};

// The outbox. A delivery is added in the same commit as what it tells of, by the store that makes that.
class DeliveryStore {
 public:
  virtual ~DeliveryStore() = default;

  virtual Task<std::vector<CallerId>> callers_with_due(std::int64_t now_ms) = 0;
  // The caller's longest due. It is due again at `until_ms`, in case its sender is lost.
  virtual Task<std::optional<Delivery>> claim(CallerId owner, std::int64_t now_ms, std::int64_t until_ms) = 0;
  // Stores its status, due time and attempts.
  virtual Task<> save(Delivery delivery) = 0;

  virtual Task<std::optional<Delivery>> find(CallerId caller, std::string delivery_id) = 0;
  virtual Task<std::vector<Delivery>> list(CallerId caller, std::int64_t before, int limit) = 0;
  // Those that are not pending.
  virtual Task<> erase_made_before(std::int64_t unix_ms) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <functional>
#include <map>
#include <memory>

#include "glovebox/gateway/access/budget.hpp"
#include "glovebox/gateway/access/caller.hpp"

namespace glovebox::gateway {

// A model call that is about to be sent: who pays, and the most that it can use.
struct ModelBill {
  Caller caller;
  ModelName model;
  std::int64_t most_input_tokens = 0;
  std::int64_t max_tokens = 0;
  std::optional<Budget> turn_budget;
};

class Ledger;

// What is set aside for one model call. If it is destroyed unsettled, as when the call is cut off, all that
// the call can have used until then counts as spent. It may outlive its Ledger.
class Reservation {
 public:
  // Output that is hidden, as thinking often is, comes no faster than this, and ends this soon after a cut.
  static constexpr double kMostHiddenTokensASecond = 500;
  static constexpr double kSecondsToStop = 1;

  Reservation(std::weak_ptr<Ledger> ledger, UsageLine line, Spend held,
              std::vector<std::shared_ptr<SpendCounter>> counters);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { close(false); }

  void add(const Usage& usage) { usage_ += usage; }
  // So much output has come, which the provider may not have counted yet.
  void note_output(std::int64_t bytes) { output_bytes_ = bytes; }
  // The provider has reported all that the call used, which may be nothing.
  void settle() { close(true); }

  std::int64_t max_tokens = 0;
  std::optional<Error> lowered_by;  // the refusal of the budget that lowered max_tokens, if one did

 private:
  friend class Ledger;
  void close(bool confirmed);
  [[nodiscard]] Spend most_unreported() const;

  std::weak_ptr<Ledger> ledger_;
  std::int64_t row_ = 0;
  UsageLine line_;
  Spend held_;
  CallCeiling call_;
  Deadline began_ = Clock::now();
  std::int64_t output_bytes_ = 0;
  std::vector<std::shared_ptr<SpendCounter>> counters_;
  Usage usage_;
};

// What each key and subject has spent this day and month, in UTC. A model call reserves the most that it
// can cost, here and in the database, before it is sent. Among replicas, the database decides.
class Ledger : public std::enable_shared_from_this<Ledger> {
 public:
  static constexpr std::int64_t kFewestOutputTokens = 1024;
  static constexpr auto kLongestWait = std::chrono::seconds(60);

  Ledger(UsageStore& store, const Config& config, std::function<std::int64_t()> clock = now_ms)
      : store_(store), config_(config), clock_(std::move(clock)) {}

  Task<> load();
  // Learns what the caller has spent through other replicas, for require_room().
  Task<> catch_up(Caller caller);
  // Throws quota_exceeded if not even a session's first call would fit.
  void require_room(const Caller& caller, const ModelName& model);
  // Lowers max_tokens to what fits, and waits while only other calls' reservations are in the way.
  // Throws the refusal of the budget that has no room.
  Task<std::unique_ptr<Reservation>> reserve(ModelBill bill, std::stop_token stop);

 private:
  friend class Reservation;

  [[nodiscard]] CallCeiling ceiling_of(const ModelName& model, std::int64_t input_tokens) const;
  Task<std::vector<SpendLimit>> read_shared_spend(std::vector<Budget>& budgets);
  std::string today();
  std::shared_ptr<SpendCounter> counter_for(const std::string& period, const CallerId& id);
  std::vector<std::shared_ptr<SpendCounter>> counters_of(const UsageLine& line);
  std::vector<Budget> budgets_of(const Caller& caller, const std::string& day);

  UsageStore& store_;
  const Config& config_;
  std::function<std::int64_t()> clock_;
  std::string day_;
  std::map<std::pair<std::string, CallerId>, std::shared_ptr<SpendCounter>> counters_;  // by day or month
  Signal released_;
};

}  // namespace glovebox::gateway

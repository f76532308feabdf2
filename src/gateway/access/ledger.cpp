#include "glovebox/gateway/access/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glovebox::gateway {
namespace {

// About the input of a session's first call: the system prompt and the tools.
constexpr std::int64_t kFirstCallInputTokens = 10000;

std::string month_of(const std::string& day) {
  return day.substr(0, 7);
}

void add_spend(Spend& total, Spend more, int sign = 1) {
  total.tokens += sign * more.tokens;
  // Back to exactly zero with the last call, so that rounding errors do not pile up.
  total.usd = total.tokens == 0 ? 0 : total.usd + sign * more.usd;
}

double seconds_until_next(bool month, std::int64_t unix_ms) {
  using namespace std::chrono;
  const sys_time<milliseconds> now{milliseconds(unix_ms)};
  const year_month_day date(floor<days>(now));
  const sys_days next =
      month ? sys_days(date.year() / date.month() / 1 + months(1)) : sys_days(date) + days(1);
  return duration<double>(next - now).count();
}

}  // namespace

Reservation::Reservation(std::weak_ptr<Ledger> ledger, UsageLine line, Spend held,
                         std::vector<std::shared_ptr<SpendCounter>> counters)
    : ledger_(std::move(ledger)), line_(std::move(line)), held_(held), counters_(std::move(counters)) {
  for (const auto& counter : counters_) add_spend(counter->held, held_);
}

void Reservation::close(bool confirmed) {
  const auto ledger = std::exchange(ledger_, {}).lock();
  if (!ledger) return;
  const Spend unconfirmed = confirmed ? Spend() : most_unreported();
  for (const auto& counter : counters_) {
    add_spend(counter->held, held_, -1);
    add_spend(counter->spent, {usage_.tokens() + unconfirmed.tokens, usage_.cost_usd + unconfirmed.usd});
  }
  if (row_ != 0) ledger->store_.settle(row_, {.line = line_, .usage = usage_, .unconfirmed = unconfirmed});
  ledger->released_.notify();
}

// A byte of output is a token at most. Once the input has been reported, only the output is in doubt.
Spend Reservation::most_unreported() const {
  const double hidden = (to_seconds(Clock::now() - began_) + kSecondsToStop) * kMostHiddenTokensASecond;
  const std::int64_t output = std::min(max_tokens, output_bytes_ + static_cast<std::int64_t>(hidden));
  const bool has_input = usage_.tokens() != usage_.output_tokens;
  return CallCeiling{has_input ? 0 : call_.input_tokens, call_.price}.with_output(
      std::max<std::int64_t>(0, output - usage_.output_tokens));
}

Task<> Ledger::load() {
  constexpr int kPage = 10000;
  co_await store_.settle_leftovers();
  const UsageFilter this_month{.first_day = month_of(today())};
  for (std::int64_t before = std::numeric_limits<std::int64_t>::max(); before != 0;) {
    const std::vector<UsageRow> rows = co_await store_.list(this_month, before, kPage);
    before = rows.empty() ? 0 : rows.back().key;
    for (const UsageRow& row : rows) {
      for (const auto& counter : counters_of(row.line))
        add_spend(counter->spent,
                  {row.usage.tokens() + row.unconfirmed.tokens, row.usage.cost_usd + row.unconfirmed.usd});
    }
  }
}

Task<> Ledger::catch_up(Caller caller) {
  if (!config_.storage.is_shared()) co_return;
  std::vector<Budget> budgets = budgets_of(caller, today());
  co_await read_shared_spend(budgets);
}

// Gives each budget a counter with what all replicas have spent and reserved.
Task<std::vector<SpendLimit>> Ledger::read_shared_spend(std::vector<Budget>& budgets) {
  std::vector<SpendLimit> limits;
  for (Budget& budget : budgets) {
    const SpendCounter shared = co_await store_.spend(budget.lines);
    budget.counter->spent = shared.spent;
    budget.counter = std::make_shared<SpendCounter>(shared);
    limits.push_back({budget.lines, budget.unit == Budget::Unit::kDollars, budget.limit});
  }
  co_return limits;
}

void Ledger::require_room(const Caller& caller, const ModelName& model) {
  const CallCeiling call = ceiling_of(model, kFirstCallInputTokens);
  const std::int64_t fewest = std::min<std::int64_t>(kFewestOutputTokens, config_.model.max_tokens);
  for (const Budget& budget : budgets_of(caller, today())) {
    if (budget.room_for(call, fewest, false) < fewest) throw Error(budget.refusal);
  }
}

Task<std::unique_ptr<Reservation>> Ledger::reserve(ModelBill bill, std::stop_token stop) {
  const CallCeiling call = ceiling_of(bill.model, bill.most_input_tokens);
  const Deadline deadline = after(kLongestWait);
  for (;;) {
    const UsageLine line{today(), bill.caller.id(), bill.model.text()};
    std::vector<Budget> budgets = budgets_of(bill.caller, line.day);
    std::vector<SpendLimit> shared_limits;
    if (config_.storage.is_shared()) shared_limits = co_await read_shared_spend(budgets);
    if (bill.turn_budget) budgets.push_back(*bill.turn_budget);
    std::int64_t output = bill.max_tokens;
    std::optional<Error> lowered_by;
    for (const Budget& budget : budgets) {
      const std::int64_t room = budget.room_for(call, output, false);
      if (room < std::min(kFewestOutputTokens, bill.max_tokens)) throw Error(budget.refusal);
      if (std::exchange(output, room) > room) lowered_by = budget.refusal;
    }
    const auto crowded = std::ranges::find_if(
        budgets, [&](const Budget& budget) { return budget.room_for(call, output, true) < output; });
    if (crowded != budgets.end()) {
      // Nothing says when another replica's call has ended.
      const Deadline next_look = shared_limits.empty() ? deadline : after(kStorageRetryPause);
      const bool released = co_await released_.wait(next_look, stop);
      if (!released && (stop.stop_requested() || Clock::now() >= deadline)) throw Error(crowded->refusal);
      continue;
    }
    auto counters = counters_of(line);
    if (bill.turn_budget) counters.push_back(bill.turn_budget->counter);
    auto reservation =
        std::make_unique<Reservation>(weak_from_this(), line, call.with_output(output), std::move(counters));
    reservation->max_tokens = output;
    reservation->lowered_by = lowered_by;
    reservation->call_ = call;
    try {
      reservation->row_ = co_await store_.reserve(line, reservation->held_, shared_limits);
    } catch (const Error&) {
      reservation->settle();
      throw;
    }
    if (reservation->row_ != 0) co_return reservation;
    reservation->settle();  // another replica took the room first
  }
}

CallCeiling Ledger::ceiling_of(const ModelName& model, std::int64_t input_tokens) const {
  CallCeiling call{input_tokens};
  if (const Tariff* tariff = config_.tariff_of(model)) call.price = tariff->dearest_up_to(input_tokens);
  return call;
}

std::string Ledger::today() {
  const std::string day = to_rfc3339(clock_()).substr(0, 10);
  if (std::exchange(day_, day) != day) {
    std::erase_if(counters_, [&](const auto& entry) {
      return entry.first.first < day && entry.first.first != month_of(day);
    });
  }
  return day_;
}

std::shared_ptr<SpendCounter> Ledger::counter_for(const std::string& period, const CallerId& id) {
  auto& found = counters_[{period, id}];
  if (!found) found = std::make_shared<SpendCounter>();
  return found;
}

std::vector<std::shared_ptr<SpendCounter>> Ledger::counters_of(const UsageLine& line) {
  std::vector<std::shared_ptr<SpendCounter>> counters;
  for (const std::string& period : {line.day, month_of(line.day)}) {
    counters.push_back(counter_for(period, {line.caller.key_id, ""}));
    if (!line.caller.subject.empty()) counters.push_back(counter_for(period, line.caller));
  }
  return counters;
}

// Months come first, so that a refusal names the longer wait.
std::vector<Budget> Ledger::budgets_of(const Caller& caller, const std::string& day) {
  std::vector<Budget> budgets;
  for (const bool monthly : {true, false}) {
    for (const Scope& scope : caller.scopes(config_)) {
      const auto add = [&](Budget::Unit unit, std::string_view setting, double limit) {
        if (limit == 0) return;
        const std::string message = fmt::format(
            "{0} has too little left of its {1}_per_{2} of {3} for another model call. Wait for the next {2} "
            "(UTC), "
            "or raise it in {4}.",
            scope.who(), setting, monthly ? "month" : "day", limit, scope.section);
        budgets.push_back({counter_for(monthly ? month_of(day) : day, scope.id),
                           unit,
                           limit,
                           Error(ErrorCode::kQuotaExceeded, message, seconds_until_next(monthly, clock_())),
                           {scope.id.key_id, scope.id.subject, monthly ? month_of(day) : day,
                            monthly ? month_of(day) + "-31" : day}});
      };
      add(Budget::Unit::kTokens, "tokens",
          monthly ? scope.limits.tokens_per_month : scope.limits.tokens_per_day);
      add(Budget::Unit::kDollars, "usd", monthly ? scope.limits.usd_per_month : scope.limits.usd_per_day);
    }
  }
  return budgets;
}

}  // namespace glovebox::gateway

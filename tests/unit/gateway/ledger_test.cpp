#include "glovebox/gateway/access/ledger.hpp"

#include "scratch_storage.hpp"

namespace glovebox::gateway {
namespace {

struct Books {
  explicit Books(const Executor& executor) : storage(executor) {
    config.limits.tokens_per_day = 10000;
    config.limits.tokens_per_month = 15000;
  }

  std::shared_ptr<Ledger> open() {
    return std::make_shared<Ledger>(storage->usage(), config, [this] { return now; });
  }

  ScratchStorage storage;
  Config config;
  std::int64_t now = parse_rfc3339("2030-01-30T23:00:00Z").value_or(0);
  ModelBill bill{.model = {"anthropic", "m"}, .most_input_tokens = 1000, .max_tokens = 20000};
};

// The output tokens that a call was allowed, all of which it is then taken to have used; or the refusal.
Task<std::string> spend_all(Ledger& ledger, ModelBill bill) {
  try {
    const auto reservation = co_await ledger.reserve(bill, std::stop_token());
    reservation->note_output(reservation->max_tokens);
    co_return std::to_string(reservation->max_tokens);
  } catch (const Error& refusal) {
    co_return refusal.message();
  }
}

}  // namespace

ASYNC_TEST(Ledger, DaysAndMonthsRollOverAndSurviveARestart) {
  constexpr std::int64_t kDayMs = 86'400'000;
  Books books(executor);
  auto ledger = books.open();
  co_await ledger->load();
  std::vector<std::string> story;
  for (const int days_later : {0, 0, 1, 0, 1}) {
    books.now += days_later * kDayMs;
    std::string outcome = co_await spend_all(*ledger, books.bill);
    story.push_back(std::move(outcome));
    if (story.size() != 3) continue;
    ledger = books.open();
    co_await ledger->load();
  }
  EXPECT_THAT(
      story, ElementsAre("9000", HasSubstr("tokens_per_day"), "4000", HasSubstr("tokens_per_month"), "9000"));
}

TEST(Budget, ReservesTheDearestKindOfInputAndNeedsAPrice) {
  const Budget budget{std::make_shared<SpendCounter>(SpendCounter{.held = {.usd = 1}}),
                      Budget::Unit::kDollars, 5, Error(ErrorCode::kQuotaExceeded, "")};
  const CallCeiling call{1'000'000, Price{.input = 1, .output = 1'000'000, .cache_write = 2}};
  EXPECT_EQ(budget.room_for(call, 100, false), 3);
  EXPECT_EQ(budget.room_for(call, 100, true), 2);
  EXPECT_THAT(error_of([&] { std::ignore = budget.room_for({1}, 1, true); }), HasSubstr("[prices]"));
}

}  // namespace glovebox::gateway

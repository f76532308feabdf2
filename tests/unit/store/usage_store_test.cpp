#include "contract.hpp"

namespace glovebox::gateway {
namespace {

constexpr Usage kOneCall{1, 2, 3, 4, 5, 0.25};

UsageLine line_of(const std::string& day, const CallerId& caller = {"ada"}) {
  return {day, caller, "model"};
}

}  // namespace

TEST_P(StorageContract, SettledCallsAddUpOnTheirLine) {
  UsageStore& usage = storage().usage();
  const UsageLine line = line_of("2030-01-01", {"ada", "bob"});
  for (int call = 0; call < 2; ++call)
    usage.settle(await(usage.reserve(line, {100, 9}, {})),
                 {.line = line, .usage = kOneCall, .unconfirmed = {7, 0.5}});
  usage.settle(await(usage.reserve(line_of("2030-01-02"), {100, 9}, {})), {.line = line_of("2030-01-02")});
  await(usage.settle_leftovers());
  const auto rows = await(usage.list({}, kNewest, 9));
  ASSERT_THAT(rows, SizeIs(1));
  EXPECT_THAT(rows[0].line, testing::FieldsAre(line.day, line.caller, line.model));
  for (const UsageRow& sum : {rows[0], await(usage.total({}))}) {
    EXPECT_EQ(sum.usage, (Usage{2, 4, 6, 8, 10, 0.5}));
    EXPECT_THAT(sum.unconfirmed, testing::FieldsAre(14, 1.0));
  }
}

TEST_P(StorageContract, AReservationThatWasNeverSettledCountsOnceAsUnconfirmed) {
  await(storage().usage().reserve(line_of("2030-01-01"), {100, 1.5}, {}));
  EXPECT_EQ(await(storage().usage().total({})).unconfirmed.tokens, 0);
  for (int restart = 0; restart < 2; ++restart) {
    reopen();
    await(storage().usage().settle_leftovers());
    const UsageRow total = await(storage().usage().total({"ada"}));
    EXPECT_THAT(total.unconfirmed, testing::FieldsAre(100, 1.5));
    EXPECT_EQ(total.usage, Usage());
  }
}

TEST_P(StorageContract, UsageIsFilteredByCallerAndDay) {
  UsageStore& usage = storage().usage();
  for (const UsageLine& line :
       {line_of("2030-01-31"), line_of("2030-02-01", {"ada", "bob"}), line_of("2030-02-02", {"eve", "bob"})})
    usage.settle(await(usage.reserve(line, {}, {})), {.line = line, .usage = kOneCall});
  const std::pair<UsageFilter, int> cases[] = {{{}, 3},
                                               {{"ada"}, 2},
                                               {{"ada", "bob"}, 1},
                                               {{"", "bob"}, 2},
                                               {{"none"}, 0},
                                               {{"", "", "2030-02"}, 2},
                                               {{"", "", "2030-01-31", "2030-02-01"}, 2}};
  for (const auto& [filter, lines] : cases) {
    EXPECT_THAT(await(usage.list(filter, kNewest, 9)), SizeIs(lines));
    EXPECT_EQ(await(usage.total(filter)).usage.model_calls, lines);
  }
  const auto page = await(usage.list({}, kNewest, 2));
  ASSERT_THAT(page, SizeIs(2));
  EXPECT_EQ(page[0].line.day, "2030-02-02");
  EXPECT_EQ(await(usage.list({}, page[1].key, 2)).at(0).line.day, "2030-01-31");
}

TEST_P(StorageContract, AReservationThatWouldPassALimitIsNotMade) {
  UsageStore& usage = storage().usage();
  const UsageLine line = line_of("2030-01-02");
  const UsageFilter month{line.caller.key_id, "", "2030-01", "2030-01-31"};
  const std::vector<SpendLimit> limits = {{month, true, 3}, {month, false, 250}};
  const std::int64_t first = await(usage.reserve(line, {100, 2}, limits));
  EXPECT_NE(first, 0);
  EXPECT_EQ(await(usage.reserve(line, {100, 2}, limits)), 0);
  EXPECT_EQ(await(usage.reserve(line, {200, 1}, limits)), 0);
  for (int times = 0; times < 2; ++times) usage.settle(first, {.line = line, .unconfirmed = {50, 1}});
  EXPECT_NE(await(usage.reserve(line, {200, 2}, limits)), 0);
  const SpendCounter counter = await(usage.spend(month));
  EXPECT_THAT(counter.spent, testing::FieldsAre(50, 1));
  EXPECT_THAT(counter.held, testing::FieldsAre(200, 2));
}

}  // namespace glovebox::gateway

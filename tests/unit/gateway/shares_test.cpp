#include "glovebox/gateway/sandbox/shares.hpp"

#include <deque>
#include <random>

#include "glovebox/gateway/models/pacer.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

Shares held_by(const std::vector<CallerId>& holders) {
  Shares shares;
  for (const CallerId& holder : holders) shares.add(holder);
  return shares;
}

}  // namespace

TEST(Shares, WhoeverHoldsFewestIsServedFirst) {
  const std::vector<CallerId> waiters = {{"a"}, {"a"}, {"b"}, {"b"}, {"b"}, {"b"}};
  EXPECT_THAT(held_by({{"a"}, {"a"}}).order_of(waiters), ElementsAre(2, 3, 4, 0, 5, 1));
}

TEST(Shares, AKeyGainsNothingByHavingManySubjects) {
  const std::vector<CallerId> waiters = {{"a", "1"}, {"a", "1"}, {"a", "2"}, {"a", "3"}, {"b"}, {"b"}};
  EXPECT_THAT(Shares().order_of(waiters), ElementsAre(0, 4, 2, 5, 3, 1));
}

TEST(Shares, OnlyACallerWhoIsTwoAheadMustGiveWay) {
  EXPECT_FALSE(held_by({{"a"}, {"a"}, {"b"}}).far_ahead_of({"b"}));
  EXPECT_EQ(held_by({{"a", "1"}, {"a", "2"}, {"a", "2"}}).far_ahead_of({"b"}), (CallerId{"a", "2"}));
  EXPECT_EQ(held_by({{"a", "1"}, {"a", "1"}}).far_ahead_of({"a", "2"}), (CallerId{"a", "1"}));
  EXPECT_FALSE(held_by({{"a"}, {"a"}}).far_ahead_of({"a"}));
}

TEST(Shares, WhatIsOwedPastTheCapacityHasABound) {
  constexpr int kCapacity = 8;
  std::mt19937 random(20);  // NOLINT(bugprone-random-generator-seed)
  Shares shares = held_by(std::vector<CallerId>(kCapacity, {"0", "0"}));
  EXPECT_FALSE(shares.is_owed_one({"0", "0"}, kCapacity));
  EXPECT_TRUE(shares.is_owed_one({"1"}, kCapacity));
  for (int ask = 0; ask < 2000; ++ask) {
    const CallerId caller{std::to_string(random() % 2), std::to_string(random() % 500)};
    if (shares.is_owed_one(caller, kCapacity)) shares.add(caller);
  }
  EXPECT_LE(shares.total(), 2 * 2 * kCapacity);
}

TEST(Pacer, OnlyABusyGatewayWaitsAndNeverPastOnePeriod) {
  const auto streams = std::make_shared<int>();
  const Pacer first(streams);
  const Deadline now = Clock::now();
  EXPECT_EQ(first.wait_from(now), Duration());
  std::deque<Pacer> others;
  while (*streams < Pacer::kBusyStreams) others.emplace_back(streams);
  const Duration wait = first.wait_from(now);
  EXPECT_GT(wait, Duration());
  EXPECT_LE(wait, Pacer::kPeriod);
  EXPECT_EQ(first.wait_from(now + wait), Pacer::kPeriod);
  others.clear();
  EXPECT_EQ(first.wait_from(now), Duration());
}

}  // namespace glovebox::gateway

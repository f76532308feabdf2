#include "contract.hpp"

namespace glovebox::gateway {

TEST_P(StorageContract, ASessionStartsFromItsOwnersProfileUntilItHasAStateOfItsOwn) {
  const auto state_of = [this](const SessionRecord& session) {
    return await(sessions().load_memory(session)).browser_state;
  };
  const SessionRecord first = create({"ada", "bob"}, "work");
  EXPECT_FALSE(await(sessions().load_memory(first)).browser_state_is_lost);
  commit(first, {.browser_state = "own", .profile_state = "saved"});
  EXPECT_EQ(state_of(first), "own");
  EXPECT_EQ(state_of(create({"ada", "bob"}, "work")), "saved");
  EXPECT_EQ(state_of(create({"ada", "bob"}, "home")), "");
  EXPECT_EQ(state_of(create({"ada"}, "work")), "");
  EXPECT_EQ(state_of(create({"eve", "bob"}, "work")), "");
}

TEST_P(StorageContract, ACallerListsOnlyTheProfilesThatItSees) {
  create({"ada"}, "a");
  create({"ada", "bob"}, "b");
  create({"ada", "bob"}, "b");
  create({"eve", "bob"}, "e");
  ProfileStore& profiles = storage().profiles();
  const auto newest = await(profiles.list({"ada"}, kNewest, 1));
  ASSERT_THAT(each(newest, &ProfileRecord::subject), ElementsAre("bob"));
  EXPECT_THAT(each(await(profiles.list({"ada"}, newest[0].key, 9)), &ProfileRecord::name), ElementsAre("a"));
  EXPECT_THAT(each(await(profiles.list({"ada", "bob"}, kNewest, 9)), &ProfileRecord::name), ElementsAre("b"));
}

TEST_P(StorageContract, AnErasedProfileIsNotBroughtBackByItsSessions) {
  const SessionRecord earlier = create({"ada", "bob"}, "work");
  commit(earlier, {.profile_state = "saved"});
  ProfileStore& profiles = storage().profiles();
  EXPECT_FALSE(await(profiles.erase({"ada"}, "work")));
  EXPECT_TRUE(await(profiles.erase({"ada", "bob"}, "work")));
  EXPECT_THAT(await(profiles.list({"ada"}, kNewest, 9)), IsEmpty());
  const SessionRecord later = create({"ada", "bob"}, "work");
  commit(earlier, {.profile_state = "saved again"});
  EXPECT_EQ(await(sessions().load_memory(later)).browser_state, "");
}

}  // namespace glovebox::gateway

#include "contract.hpp"

namespace glovebox::gateway {

TEST_P(StorageContract, APagesSectionIsReplacedAloneAndNeverReachesTheProfile) {
  const SessionRecord session = create({"ada"}, "work");
  commit(session,
         {.browser_state = "own", .profile_state = "own", .page_state = {{"tabs", "1"}, {"losses", "2"}}});
  commit(session, {.page_state = {{"tabs", "3"}}});
  const SessionMemory memory = await(sessions().load_memory(session));
  EXPECT_EQ(memory.browser_state, "own");
  EXPECT_EQ(memory.page_state, (std::map<std::string, std::string>{{"losses", "2"}, {"tabs", "3"}}));
  EXPECT_THAT(await(sessions().load_memory(create({"ada"}, "work"))).page_state, IsEmpty());
}

TEST_P(StorageContract, AStateErasesOlderPartsThatItDoesNotNameAndSparesThoseOnTheirWay) {
  const SessionRecord session = create({"ada"});
  for (const int number : {1, 2, 3})
    await(sessions().put_state_part(session, number, std::to_string(number)));
  commit(session, {.browser_state = "own", .state_parts = {{2}, 3}});
  EXPECT_EQ(await(sessions().find_state_part(session, 1)), std::nullopt);
  EXPECT_EQ(await(sessions().find_state_part(session, 2)), "2");
  await(sessions().put_state_part(session, 3, "again"));
  EXPECT_EQ(await(sessions().find_state_part(session, 3)), "again");
  EXPECT_EQ(await(sessions().find_state_part(create({"ada"}), 2)), std::nullopt);
}

TEST_P(StorageContract, ASessionKeepsThePartsThatItStartedFromWhateverBecomesOfItsProfile) {
  const SessionRecord first = create({"ada"}, "work");
  await(sessions().put_state_part(first, 1, "old"));
  commit(first, {.browser_state = "1", .profile_state = "1", .state_parts = {{1}, 2}});
  const SessionRecord second = create({"ada"}, "work");
  EXPECT_EQ(await(sessions().load_memory(second)).browser_state, "1");

  await(sessions().put_state_part(first, 2, "new"));
  commit(first, {.browser_state = "2", .profile_state = "2", .state_parts = {{2}, 3}});
  await(sessions().erase(first.key));
  const SessionRecord third = create({"ada"}, "work");
  EXPECT_EQ(await(sessions().load_memory(third)).browser_state, "2");
  EXPECT_TRUE(await(storage().profiles().erase({"ada"}, "work")));
  EXPECT_EQ(await(sessions().find_state_part(second, 1)), "old");
  EXPECT_EQ(await(sessions().find_state_part(third, 1)), std::nullopt);
  EXPECT_EQ(await(sessions().find_state_part(third, 2)), "new");
}

}  // namespace glovebox::gateway

#include "contract.hpp"

namespace glovebox::gateway {
namespace {

RecordingKey key_for(const std::string& pattern, const CallerId& caller = {"ada", "bob"}) {
  return {caller, "shop.test", pattern, "context", "instructions"};
}

Json script_of(int steps) {
  return {{"steps", steps}};
}

}  // namespace

TEST_P(StorageContract, ARecordingIsUsedOnlyWhereAllOfItsKeyMatches) {
  RecordingStore& recordings = storage().recordings();
  recordings.put({key_for("buy"), script_of(1)});
  for (const auto field :
       {&RecordingKey::site, &RecordingKey::pattern, &RecordingKey::context, &RecordingKey::instructions}) {
    RecordingKey other = key_for("buy");
    other.*field = "other";
    EXPECT_TRUE(await(recordings.use(other)).is_null());
  }
  EXPECT_TRUE(await(recordings.use(key_for("buy", {"ada"}))).is_null());
  EXPECT_TRUE(await(recordings.use(key_for("buy", {"eve", "bob"}))).is_null());
  Json used = await(recordings.use(key_for("buy")));
  EXPECT_EQ(used["steps"], 1);

  recordings.put({key_for("buy"), script_of(2)});
  const auto all = await(recordings.list({"ada"}, kNewest, 9));
  ASSERT_THAT(all, SizeIs(1));
  EXPECT_EQ(used["recording_id"], all[0].recording_id);
  EXPECT_EQ(all[0].uses, 1);
  EXPECT_EQ(all[0].site, "shop.test");
  EXPECT_EQ(all[0].content, (Json{{"pattern", "buy"}, {"script", script_of(2)}}));
}

TEST_P(StorageContract, ACallerListsAndErasesOnlyTheRecordingsThatItSees) {
  RecordingStore& recordings = storage().recordings();
  for (const CallerId& caller : {CallerId{"ada"}, {"ada", "bob"}, {"eve", "bob"}})
    recordings.put({key_for("buy", caller), script_of(1)});
  const auto bobs = await(recordings.list({"ada", "bob"}, kNewest, 9));
  ASSERT_THAT(bobs, SizeIs(1));
  EXPECT_THAT(each(await(recordings.list({"ada"}, kNewest, 1)), &Recording::subject), ElementsAre("bob"));
  EXPECT_THAT(each(await(recordings.list({"ada"}, bobs[0].key, 9)), &Recording::subject), ElementsAre(""));
  EXPECT_FALSE(await(recordings.erase({"eve"}, bobs[0].recording_id)));
  EXPECT_FALSE(await(recordings.erase({"ada", "cat"}, bobs[0].recording_id)));
  EXPECT_TRUE(await(recordings.erase({"ada"}, bobs[0].recording_id)));
  EXPECT_TRUE(await(recordings.use(key_for("buy"))).is_null());
}

TEST_P(StorageContract, RecordingsExpireByTheirLastUse) {
  RecordingStore& recordings = storage().recordings();
  for (const char* pattern : {"used", "unused", "unused too"})
    recordings.put({key_for(pattern), script_of(1)});
  ASSERT_THAT(await(recordings.list({"ada"}, kNewest, 9)), SizeIs(3));
  const std::int64_t cutoff = next_millisecond();
  await(recordings.use(key_for("used")));
  EXPECT_EQ(await(recordings.erase_unused_since(cutoff)), 2);
  EXPECT_FALSE(await(recordings.use(key_for("used"))).is_null());
}

TEST_P(StorageContract, ACallersLongestUnusedRecordingMakesRoom) {
  RecordingStore& recordings = storage().recordings();
  recordings.put({key_for("another caller's", {"ada"}), script_of(1)});
  for (const char* pattern : {"used", "unused"}) recordings.put({key_for(pattern), script_of(1)});
  await(recordings.list({"ada"}, kNewest, 1));
  next_millisecond();
  await(recordings.use(key_for("used")));
  for (int more = 1; more < RecordingStore::kMostForCaller; ++more)
    recordings.put({key_for(std::to_string(more)), script_of(1)});
  EXPECT_TRUE(await(recordings.use(key_for("unused"))).is_null());
  EXPECT_THAT(await(recordings.list({"ada"}, kNewest, 9999)), SizeIs(RecordingStore::kMostForCaller + 1));
}

}  // namespace glovebox::gateway

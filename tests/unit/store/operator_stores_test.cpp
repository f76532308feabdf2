#include "contract.hpp"

namespace glovebox::gateway {

TEST_P(StorageContract, KeysAreAddedRotatedAndErased) {
  const Json terms = {{"name", "ci"}};
  const std::int64_t first =
      await(storage().keys().add({.key_id = "a", .terms = terms, .created_ms = 5, .hash = "h1"}));
  const std::int64_t second = await(storage().keys().add({.key_id = "b", .terms = terms, .hash = "other"}));
  await(storage().keys().rotate("a", "h2", 77));
  await(storage().keys().rotate("unknown", "h3", 88));
  await(storage().keys().erase("b"));
  await(storage().keys().erase("unknown"));
  reopen();
  const auto keys = await(storage().keys().load());
  ASSERT_THAT(keys, SizeIs(1));
  EXPECT_THAT(keys[0], testing::FieldsAre(first, "a", terms, 5, "h2", "h1", 77));
  EXPECT_GT(second, first);
  EXPECT_GT(await(storage().keys().add({.key_id = "c", .terms = terms})), second);
}

TEST_P(StorageContract, AFloodOfOneKindPushesNoOtherOutOfTheAuditTrail) {
  AuditStore& audit = storage().audit();
  const auto entries = [&](const char* kind, std::int64_t before, int limit) {
    std::vector<int> numbers;
    for (const AuditRow& row : await(audit.list(kind, before, limit))) numbers.push_back(row.entry.at("n"));
    return numbers;
  };
  audit.add("rare", {{"n", 0}}, 2);
  for (int number = 1; number <= 5; ++number) audit.add("flood", {{"n", number}}, 2);
  EXPECT_THAT(entries("", kNewest, 9), ElementsAre(5, 4, 0));
  EXPECT_THAT(entries("rare", kNewest, 9), ElementsAre(0));
  EXPECT_THAT(entries("", await(audit.list("", kNewest, 1)).at(0).key, 1), ElementsAre(4));
}

TEST_P(StorageContract, ASandboxIsKeptUnlessItsSessionIsGone) {
  const std::string session_id = create().session_id;
  SandboxStore& sandboxes = storage().sandboxes();
  sandboxes.add({0, "served", session_id, "browser", 1, 2, "crashed", "printed"});
  sandboxes.add({.sandbox_id = "spare", .output = "printed"});
  sandboxes.add({.sandbox_id = "orphan", .session_id = "ses_erased"});
  EXPECT_THAT(
      present(await(sandboxes.find("served"))),
      testing::FieldsAre(testing::Gt(0), "served", session_id, "browser", 1, 2, "crashed", "printed"));
  const auto ids = [&](const std::string& session, std::int64_t before, int limit) {
    return each(await(sandboxes.list(session, before, limit)), &SandboxRecord::sandbox_id);
  };
  EXPECT_THAT(ids("", kNewest, 9), ElementsAre("spare", "served"));
  EXPECT_THAT(ids(session_id, kNewest, 9), ElementsAre("served"));
  const auto newest = await(sandboxes.list("", kNewest, 1));
  ASSERT_THAT(each(newest, &SandboxRecord::output), ElementsAre(""));
  EXPECT_THAT(ids("", newest[0].key, 9), ElementsAre("served"));
}

TEST_P(StorageContract, OnlyTheLatestSandboxesAreKept) {
  for (int number = 0; number <= SandboxStore::kMostKept; ++number)
    storage().sandboxes().add({.sandbox_id = std::to_string(number)});
  EXPECT_FALSE(await(storage().sandboxes().find("0")));
  EXPECT_TRUE(await(storage().sandboxes().find("1")));
}

}  // namespace glovebox::gateway

#include "contract.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::int64_t kRoomy = 1000;

WorkspaceEntry file_at(const std::string& path, const std::string& blob = "blob", std::int64_t size = 4) {
  return {.path = path, .content = blob, .size = size, .modified_ms = 5};
}

WorkspaceEntry link_at(const std::string& path, const std::string& target) {
  return {.path = path, .kind = WorkspaceEntry::Kind::kLink, .content = target};
}

std::vector<std::string> paths_of(const std::vector<WorkspaceEntry>& entries) {
  return each(entries, &WorkspaceEntry::path);
}

}  // namespace

TEST_P(StorageContract, AFileReplacesAnotherOrTakesAFreeName) {
  const SessionKey session = create().key;
  FileIndex& index = storage().files();
  WorkspaceEntry program = file_at("d/a.txt", "old");
  program.mode = 0755;
  EXPECT_THAT(await(index.put(session, program, false, kRoomy)).replaced, IsEmpty());
  EXPECT_EQ(await(index.find(session, "d/a.txt")), program);
  EXPECT_FALSE(await(index.find(create().key, "d/a.txt")));

  EXPECT_EQ(await(index.put(session, file_at("d/a.txt"), true, kRoomy)).file.path, "d/a (2).txt");
  const FilePlacement placed = await(index.put(session, file_at("d/a.txt", "new"), false, kRoomy));
  EXPECT_THAT(placed.replaced, ElementsAre("old"));
  EXPECT_EQ(placed.file.mode, 0755);
  EXPECT_THAT(await(index.unnamed_among(session, {"old", "new", "blob"})), ElementsAre("old"));
  EXPECT_THAT(await(index.unnamed_among(create().key, {"new"})), ElementsAre("new"));
}

TEST_P(StorageContract, AFileAndAFolderNeverShareAName) {
  const SessionKey session = create().key;
  FileIndex& index = storage().files();
  for (const char* path : {"d/a", "e.txt", "e0"}) await(index.put(session, file_at(path), false, kRoomy));
  EXPECT_EQ(present(await(index.find(session, "d"))).kind, WorkspaceEntry::Kind::kFolder);
  EXPECT_FALSE(await(index.find(session, "e")));
  EXPECT_THAT(failure_of(index.put(session, file_at("d"), false, kRoomy)), StartsWith("conflict"));
  EXPECT_THAT(failure_of(index.put(session, file_at("d/a/b"), false, kRoomy)), StartsWith("conflict"));
}

TEST_P(StorageContract, LinksAreFollowedOnlyWithinTheWorkspace) {
  const SessionKey session = create().key;
  FileIndex& index = storage().files();
  await(index.apply(session,
                    {{file_at("d/a"), link_at("e/near", "../d"), link_at("full", "/workspace/d/a"),
                      link_at("up", ".."), link_at("etc", "/etc"), link_at("loop", "loop")}},
                    kRoomy));
  EXPECT_EQ(present(await(index.find(session, "e/near/a"))).path, "d/a");
  EXPECT_EQ(present(await(index.find(session, "full"))).path, "d/a");
  EXPECT_EQ(await(index.put(session, file_at("e/near/b"), false, kRoomy)).file.path, "d/b");
  for (const char* path : {"up/a", "etc/a", "loop"}) {
    EXPECT_THAT(failure_of(index.find(session, path)), StartsWith("invalid_request")) << path;
    EXPECT_THAT(failure_of(index.put(session, file_at(path), false, kRoomy)), StartsWith("invalid_request"))
        << path;
  }
  EXPECT_THAT(await(index.unnamed_among(session, {"loop"})), ElementsAre("loop"));  // a target is no blob
}

TEST_P(StorageContract, AWritePastTheQuotaChangesNothing) {
  const SessionKey session = create().key;
  FileIndex& index = storage().files();
  await(index.put(create().key, file_at("another session's"), false, 8));
  await(index.put(session, file_at("a", "A"), false, 8));
  await(index.put(session, file_at("b", "B"), false, 8));
  const auto before = await(index.all_entries(session));
  EXPECT_THAT(failure_of(index.put(session, file_at("a", "C", 5), false, 8)), StartsWith("too_large"));
  EXPECT_THAT(failure_of(index.apply(session, {{file_at("c", "C", 5)}, {"a"}}, 8)), StartsWith("too_large"));
  EXPECT_EQ(await(index.all_entries(session)), before);

  EXPECT_THAT(await(index.apply(session, {{file_at("b", "C"), file_at("c", "D")}, {"a", "none"}}, 8)),
              ElementsAre("A", "B"));
  EXPECT_THAT(await(index.apply(session, {{}, {"b"}}, 1)), ElementsAre("C"));  // still past this quota
  EXPECT_THAT(paths_of(await(index.all_entries(session))), ElementsAre("c"));
}

TEST_P(StorageContract, AWorkspaceHoldsOnlySoManyEntries) {
  const SessionKey session = create().key;
  WorkspaceChanges full;
  for (int number = 0; number < kMaxWorkspaceEntries; ++number)
    full.put.push_back(file_at(std::to_string(number), "blob", 0));
  await(storage().files().apply(session, full, kRoomy));
  EXPECT_THAT(failure_of(storage().files().put(session, file_at("more"), false, kRoomy)),
              StartsWith("too_large"));
}

TEST_P(StorageContract, EntriesAreListedInTheByteOrderOfTheirPaths) {
  const SessionKey session = create().key;
  FileIndex& index = storage().files();
  const WorkspaceEntry folder{.path = "a", .kind = WorkspaceEntry::Kind::kFolder};
  await(index.apply(session,
                    {{file_at("é"), file_at("a/z"), link_at("l", "b"), folder, file_at("b"), file_at("Z")}},
                    kRoomy));
  EXPECT_THAT(paths_of(await(index.all_entries(session))), ElementsAre("Z", "a", "a/z", "b", "l", "é"));
  EXPECT_THAT(paths_of(await(index.list_files(session, "", 2))), ElementsAre("Z", "a/z"));
  EXPECT_THAT(paths_of(await(index.list_files(session, "a/z", 9))), ElementsAre("b", "é"));
  EXPECT_THAT(await(index.entries_at(session, {"l", "none", "a"})), ElementsAre(folder, link_at("l", "b")));
  EXPECT_THAT(await(index.entries_at(session, {})), IsEmpty());
}

TEST_P(StorageContract, ManyFilesOfOneNameEachGetTheNextNumber) {
  const SessionKey session = create().key;
  await(storage().files().put(session, file_at("a.txt"), true, kRoomy));
  for (int number = 2; number < 100; ++number) {
    EXPECT_EQ(await(storage().files().put(session, file_at("a.txt"), true, kRoomy)).file.path,
              "a (" + std::to_string(number) + ").txt");
  }
}

TEST_P(StorageContract, ALargeWorkspaceIsReadAndEmptiedInStepsBetweenOtherWork) {
  const SessionKey session = create().key;
  const SessionKey other = create().key;
  FileIndex& index = storage().files();
  await(index.put(other, file_at("kept"), false, kRoomy));
  WorkspaceChanges many;
  std::set<std::string> paths;
  for (int number = 10000; number < 13000; ++number) {
    many.put.push_back(file_at(std::to_string(number), std::to_string(number), 1));
    paths.insert(many.put.back().path);
  }
  await(index.apply(session, many, 3000));
  EXPECT_TRUE(await(index.all_entries(session)) == many.put);
  EXPECT_TRUE(await(index.entries_at(session, paths)) == many.put);
  paths.insert("none");
  EXPECT_THAT(await(index.unnamed_among(session, paths)), ElementsAre("none"));

  await(sessions().erase(session));
  EXPECT_THAT(await(index.all_entries(session)), IsEmpty());
  EXPECT_THAT(await(index.all_entries(other)), SizeIs(1));
}

TEST_P(StorageContract, AnErasedSessionTakesNoFiles) {
  const SessionKey kept = create().key;
  const SessionKey erased = create().key;
  await(sessions().erase(erased));
  FileIndex& index = storage().files();
  EXPECT_THAT(await(index.erased_among({kept, erased})), ElementsAre(erased));
  EXPECT_THAT(failure_of(index.put(erased, file_at("a"), false, kRoomy)), StartsWith("not_found"));
  EXPECT_THAT(failure_of(index.apply(erased, {{file_at("a")}}, kRoomy)), StartsWith("not_found"));
}

}  // namespace glovebox::gateway

#include "contract.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

std::string name_of_blob(std::string_view bytes) {
  return to_hex(sha256(bytes));
}

// A store may also name sessions that had some.
Task<std::set<SessionKey>> sessions_with_blobs(BlobStore& blobs) {
  const std::set<SessionKey> named = co_await blobs.sessions();
  std::set<SessionKey> found;
  for (const SessionKey session : named) {
    const BlobNames names = co_await blobs.list(session);
    if (!names.empty()) found.insert(session);
  }
  co_return found;
}

}  // namespace

TEST_P(BlobContract, ABlobIsNamedByItsBytesAndReadInParts) {
  const std::string large(300000, 'x');
  const std::string bytes = std::string("a\0b", 3) + large + "end";
  const std::string name = name_of_blob(bytes);
  {
    const auto earlier = GetParam().open(executor(), folder());
    const auto blob = await(earlier->receive(source_of({bytes.substr(0, 3), large, "end"})));
    EXPECT_EQ(blob->sha256(), name);
    EXPECT_EQ(blob->size(), std::ssize(bytes));
    await(blob->claim(1));
  }
  const auto blobs = GetParam().open(executor(), folder());
  const auto reader = await(blobs->open(1, name));
  EXPECT_EQ(reader->size(), std::ssize(bytes));
  EXPECT_EQ(await(reader->read(300003, 9)), "end");
  EXPECT_EQ(await(reader->read(0, 3)), bytes.substr(0, 3));
  EXPECT_THAT(await(reader->read(0, bytes.size())), SizeIs(testing::Le(256 * 1024)));
  EXPECT_EQ(await(reader->read(reader->size(), 9)), "");
}

TEST_P(BlobContract, BytesThatNoSessionClaimedAreNoBlob) {
  const auto blobs = GetParam().open(executor(), folder());
  const auto unclaimed = await(blobs->receive(source_of({"bytes"})));
  const BlobStore::Source broken = []() -> Task<std::string> { throw Error(ErrorCode::kTooLarge, "Cut."); };
  EXPECT_EQ(failure_of(blobs->receive(broken)), "too_large: Cut.");
  EXPECT_THAT(await(sessions_with_blobs(*blobs)), IsEmpty());
  EXPECT_THAT(await(blobs->list(1)), IsEmpty());
  EXPECT_THAT(failure_of(blobs->open(1, unclaimed->sha256())), StartsWith("not_found"));
}

TEST_P(BlobContract, SmallBlobsAreAddedAndReadTogether) {
  const auto blobs = GetParam().open(executor(), folder());
  const auto names = await(blobs->add(1, {"one", "", "longer", "one"}));
  EXPECT_THAT(names, ElementsAre(name_of_blob("one"), name_of_blob(""), name_of_blob("longer"), names[0]));
  EXPECT_THAT(await(blobs->list(1)), SizeIs(3));
  EXPECT_THAT(await(blobs->read(1, names, 99)), ElementsAre("one", "", "longer", "one"));
  EXPECT_THAT(await(blobs->read(1, names, 8)), ElementsAre("one", "", "", "one"));
  await(blobs->add(2, {"two"}));
  EXPECT_THAT(await(blobs->read(2, {names[0], "../1/" + names[0], ""}, 99)), ElementsAre("", "", ""));
  EXPECT_THAT(await(blobs->read(3, {names[0]}, 99)), ElementsAre(""));
}

TEST_P(BlobContract, EachSessionHasItsOwnBlobs) {
  const auto blobs = GetParam().open(executor(), folder());
  const std::string shared = name_of_blob("shared");
  const std::string empty = name_of_blob("");
  for (const SessionKey session : {1, 1, 12})
    await(await(blobs->receive(source_of({"shared"})))->claim(session));
  await(await(blobs->receive(source_of({})))->claim(1));
  EXPECT_THAT(await(sessions_with_blobs(*blobs)), ElementsAre(1, 12));
  EXPECT_THAT(await(blobs->list(1)), UnorderedElementsAre(shared, empty));
  EXPECT_THAT(await(blobs->sizes(1, {shared, empty})), UnorderedElementsAre(Pair(shared, 6), Pair(empty, 0)));
  EXPECT_THAT(await(blobs->sizes(12, {shared, empty})), ElementsAre(Pair(shared, 6)));
  EXPECT_THAT(failure_of(blobs->open(12, empty)), StartsWith("not_found"));
  EXPECT_THAT(failure_of(blobs->open(12, "../1/" + empty)), StartsWith("not_found"));

  EXPECT_TRUE(await(blobs->remove(1, {shared, name_of_blob("never stored")})));
  EXPECT_THAT(await(blobs->list(1)), ElementsAre(empty));
  EXPECT_TRUE(await(blobs->remove_all(1)));
  EXPECT_TRUE(await(blobs->remove_all(1)));
  EXPECT_THAT(await(sessions_with_blobs(*blobs)), ElementsAre(12));
  EXPECT_EQ(await(await(blobs->open(12, shared))->read(0, 9)), "shared");
}

}  // namespace glovebox::gateway

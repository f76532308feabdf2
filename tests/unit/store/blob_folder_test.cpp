#include "gateway/store/blob_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "contract.hpp"

namespace glovebox::gateway {
namespace {

class BlobsInAFolder : public LoopTest {
 protected:
  [[nodiscard]] int count_files() const {
    int files = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder()))
      files += entry.is_regular_file() ? 1 : 0;
    return files;
  }

  std::unique_ptr<BlobStore> blobs_ = open_blob_folder(folder(), false);
};

Task<> read_and_count(BlobStore& blobs, std::vector<std::string> names, int& finished) {
  co_await blobs.read(2, std::move(names), 9);
  ++finished;
}

}  // namespace

TEST_F(BlobsInAFolder, UnclaimedBytesGoWithTheirObjectOrAtTheNextStart) {
  await(blobs_->receive(source_of({"dropped"})));
  EXPECT_EQ(count_files(), 0);
  const auto left_by_a_crash = await(blobs_->receive(source_of({"left"})));
  EXPECT_EQ(count_files(), 1);
  open_blob_folder(folder(), false);
  EXPECT_EQ(count_files(), 0);
}

TEST_F(BlobsInAFolder, NoneIsRemovedWhileABackupHoldsThemAndAnOpenOneStaysReadable) {
  const auto blob = await(blobs_->receive(source_of({"bytes"})));
  await(blob->claim(1));
  const auto reader = await(blobs_->open(1, blob->sha256()));
  const ScratchFolder copy;
  {
    const Descriptor hold = hold_blob_folder(folder());
    EXPECT_FALSE(await(blobs_->remove(1, {blob->sha256()})));
    EXPECT_FALSE(await(blobs_->remove_all(1)));
    EXPECT_TRUE(copy_blob(folder(), copy.path(), 1, blob->sha256()));
  }
  EXPECT_TRUE(await(blobs_->remove_all(1)));
  EXPECT_FALSE(copy_blob(folder(), copy.path(), 1, blob->sha256()));
  EXPECT_EQ(await(reader->read(0, 9)), "bytes");
  EXPECT_EQ(read_file(copy.path() / "1" / blob->sha256()), "bytes");
}

TEST_F(BlobsInAFolder, SlowWorkLeavesThreadsForOtherFiles) {
  // Opening a pipe waits for a writer, as work on a slow disk would wait.
  const std::vector<std::string> stuck = await(blobs_->add(2, {"stuck"}));
  const std::filesystem::path pipe = folder() / "2" / stuck.front();
  std::filesystem::remove(pipe);
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  constexpr int kSlowJobs = 20;
  int finished = 0;
  for (int job = 0; job < kSlowJobs; ++job) spawn(executor(), read_and_count(*blobs_, stuck, finished));

  const auto blob = await(blobs_->receive(source_of({"bytes"})));
  await(blob->claim(1));
  EXPECT_EQ(await(await(blobs_->open(1, blob->sha256()))->read(0, 9)), "bytes");
  EXPECT_EQ(finished, 0);
  const Descriptor writer = open_file(pipe, O_RDWR);
  await(run_until([&] { return finished == kSlowJobs; }));
}

}  // namespace glovebox::gateway

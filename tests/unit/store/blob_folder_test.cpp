#include "gateway/store/blob_folder.hpp"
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

}  // namespace glovebox::gateway

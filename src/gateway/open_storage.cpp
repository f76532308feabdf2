#include "open_storage.hpp"

#include "store/blob_folder.hpp"
#include "store/sqlite/sqlite_storage.hpp"

namespace glovebox::gateway {

std::unique_ptr<Storage> open_storage(const Executor& executor, const StorageConfig& config,
                                      const std::filesystem::path& data_folder, const Sealer& sealer) {
  return open_sqlite_storage(executor, data_folder / kStorageFileName, sealer, config.syncs_each_commit());
}

std::unique_ptr<BlobStore> open_blob_store(const StorageConfig& config,
                                           const std::filesystem::path& data_folder) {
  return open_blob_folder(data_folder / kBlobFolderName, config.syncs_each_commit());
}

StorageCopy copy_storage(const std::filesystem::path& from, const std::filesystem::path& to) {
  // The hold comes before the snapshot, so that every blob that the snapshot names is still there.
  const Descriptor hold = hold_blob_folder(from / kBlobFolderName);
  const SqliteSnapshot snapshot = copy_sqlite_storage(from / kStorageFileName, to / kStorageFileName);
  StorageCopy copy{snapshot.sessions, snapshot.unfinished_turns};
  for (const auto& [session, sha256] : snapshot.blobs)
    ++(copy_blob(from / kBlobFolderName, to / kBlobFolderName, session, sha256) ? copy.blobs
                                                                                : copy.lost_blobs);
  return copy;
}

}  // namespace glovebox::gateway

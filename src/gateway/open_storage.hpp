#pragma once

#include <filesystem>
#include <memory>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/blob_store.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

// The one place that chooses a database and a medium for blobs. All else sees only their interfaces.
std::unique_ptr<Storage> open_storage(const Executor& executor, const StorageConfig& config,
                                      const std::filesystem::path& data_folder, const Sealer& sealer);
std::unique_ptr<BlobStore> open_blob_store(const StorageConfig& config,
                                           const std::filesystem::path& data_folder);

// What those two keep in a data folder.
inline constexpr std::string_view kStorageFileName = "glovebox.db";
inline constexpr std::string_view kBlobFolderName = "files";

// What a copy of the stored data holds.
struct StorageCopy {
  std::int64_t sessions = 0;
  std::int64_t unfinished_turns = 0;
  std::int64_t blobs = 0;
  std::int64_t lost_blobs = 0;  // named by a file, but missing from the original too
};

// Copies the records and the blobs of a data folder as they are at one moment, while a gateway may use it.
StorageCopy copy_storage(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace glovebox::gateway

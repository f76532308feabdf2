#pragma once

#include <filesystem>
#include <memory>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/gateway/egress/outbound.hpp"
#include "glovebox/gateway/store/blob_store.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

// The one place that chooses a database and a medium for blobs. All else sees only their interfaces.
std::unique_ptr<Storage> open_storage(const Executor& executor, const Config& config, const Secrets& secrets,
                                      const std::filesystem::path& data_folder);
// The client and the ways out must outlive it. If `is_shared`, it leaves other gateways' uploads alone.
std::unique_ptr<BlobStore> open_blob_store(const Config& config, const Secrets& secrets,
                                           const std::filesystem::path& data_folder, net::HttpClient& http,
                                           const Outbound& outbound, bool is_shared);

// What those two keep in a data folder.
inline constexpr std::string_view kStorageFileName = "glovebox.db";
inline constexpr std::string_view kBlobFolderName = "files";
// Shows that the folder's data has been copied into PostgreSQL.
inline constexpr std::string_view kMigratedMarkName = "migrated";

// What a copy of the stored data holds.
struct StorageCopy {
  std::int64_t sessions = 0;
  std::int64_t unfinished_turns = 0;
  std::int64_t blobs = 0;
  std::int64_t lost_blobs = 0;  // named by a file, but missing from the original too

  [[nodiscard]] std::string describe() const;
};

// Copies SQLite's records, and any folder of blobs, as they are at one moment, while a gateway may use them.
StorageCopy copy_storage(const Config& config, const std::filesystem::path& to);

}  // namespace glovebox::gateway

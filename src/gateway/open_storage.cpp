#include "open_storage.hpp"

#include <fmt/format.h>

#include "store/blob_folder.hpp"
#include "store/postgres/postgres_storage.hpp"
#include "store/s3/s3_blobs.hpp"
#include "store/sqlite/sqlite_storage.hpp"

namespace glovebox::gateway {
namespace {

std::filesystem::path blob_folder_of(const Config& config, const std::filesystem::path& data_folder) {
  return config.storage.files_dir.empty() ? data_folder / kBlobFolderName : config.storage.files_dir;
}

// PostgreSQL's sessions would get the same numbers as SQLite's, and erase their files.
void refuse_files_of_sqlite(const Config& config, const std::filesystem::path& data_folder) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (!config.s3.url.empty() || !fs::exists(data_folder / kStorageFileName) ||
      fs::exists(data_folder / kMigratedMarkName) ||
      !fs::equivalent(blob_folder_of(config, data_folder), data_folder / kBlobFolderName, missing))
    return;
  throw Error(ErrorCode::kInvalidConfig,
              data_folder.string() +
                  " holds SQLite's data, whose files PostgreSQL's sessions would overwrite. Copy it with "
                  "`glovebox migrate`, or set another [server] data_dir or [storage] files_dir.");
}

}  // namespace

std::unique_ptr<Storage> open_storage(const Executor& executor, const Config& config, const Secrets& secrets,
                                      const std::filesystem::path& data_folder) {
  const Sealer sealer(secrets.storage_key);
  if (config.storage.is_shared()) {
    refuse_files_of_sqlite(config, data_folder);
    return open_postgres_storage(executor, {config.storage.postgres, secrets.postgres_password}, sealer);
  }
  return open_sqlite_storage(executor, data_folder / kStorageFileName, sealer,
                             config.storage.syncs_each_commit());
}

std::unique_ptr<BlobStore> open_blob_store(const Config& config, const Secrets& secrets,
                                           const std::filesystem::path& data_folder, net::HttpClient& http,
                                           const Outbound& outbound, bool is_shared) {
  if (!config.s3.url.empty()) {
    const S3Bucket::Send send = [&http, &outbound](net::HttpCall call) {
      outbound.route(call);
      return http.send(std::move(call));
    };
    return open_s3_blobs({send, config.s3, secrets.s3_credentials}, data_folder);
  }
  // PostgreSQL syncs each commit, and no file may name bytes that a power cut could lose.
  try {
    return open_blob_folder(blob_folder_of(config, data_folder),
                            is_shared || config.storage.syncs_each_commit(), is_shared);
  } catch (const std::filesystem::filesystem_error& problem) {
    throw Error(ErrorCode::kStorageFailed,
                fmt::format("Cannot use {}: {}. Set [storage] files_dir to a folder that this user owns.",
                            problem.path1().string(), problem.code().message()));
  }
}

std::string StorageCopy::describe() const {
  std::string report = fmt::format("Sessions: {}. Files: {}.\n", sessions, blobs);
  if (lost_blobs > 0)
    report += fmt::format("Files whose bytes the gateway had already lost: {}.\n", lost_blobs);
  if (unfinished_turns > 0)
    report += fmt::format("Turns under way, which end as failed in the copy: {}.\n", unfinished_turns);
  return report;
}

StorageCopy copy_storage(const Config& config, const std::filesystem::path& to) {
  const bool has_folder = config.s3.url.empty();
  const std::filesystem::path blobs = blob_folder_of(config, config.server.data_dir);
  // The hold comes before the snapshot, so that every blob that the snapshot names is still there.
  const Descriptor hold = has_folder ? hold_blob_folder(blobs) : Descriptor();
  const SqliteSnapshot snapshot =
      copy_sqlite_storage(config.server.data_dir / kStorageFileName, to / kStorageFileName);
  StorageCopy copy{snapshot.sessions, snapshot.unfinished_turns};
  for (const auto& [session, sha256] : snapshot.blobs) {
    if (has_folder)
      ++(copy_blob(blobs, to / kBlobFolderName, session, sha256) ? copy.blobs : copy.lost_blobs);
  }
  return copy;
}

}  // namespace glovebox::gateway

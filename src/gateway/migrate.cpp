// `glovebox migrate`: copies a SQLite data folder into PostgreSQL, and its files to where replicas share
// them.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/data_folder.hpp"
#include "glovebox/gateway/gateway.hpp"
#include "open_storage.hpp"
#include "store/blob_folder.hpp"
#include "store/postgres/postgres_storage.hpp"
#include "store/sqlite/sqlite_storage.hpp"

namespace glovebox::gateway {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlobsCopiedAtOnce = 8;

Task<std::string> read_on(BlobReader& blob, std::int64_t& offset) {
  std::string bytes = co_await blob.read(offset, static_cast<std::size_t>(blob.size() - offset));
  offset += std::ssize(bytes);
  co_return bytes;
}

Task<> copy_and_check(BlobStore& from, BlobStore& to, SessionKey session, std::string name,
                      StorageCopy& copy) {
  std::unique_ptr<BlobReader> original;
  try {
    original = co_await from.open(session, name);
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kNotFound) throw;
    ++copy.lost_blobs;
    co_return;
  }
  std::int64_t offset = 0;
  const BlobStore::Source source = [&] { return read_on(*original, offset); };
  const auto blob = co_await to.receive(source);
  co_await blob->claim(session);

  const auto stored = co_await to.open(session, blob->sha256());
  Sha256 hash;
  for (offset = 0; offset < stored->size();) hash.add(co_await read_on(*stored, offset));
  if (to_hex(hash.finish()) != name)
    throw Error(ErrorCode::kStorageFailed,
                fmt::format("files/{}/{} is damaged, or its copy is. No rows were kept.", session, name));
  ++copy.blobs;
}

Task<> copy_blobs(Executor executor, const Config& config, const Secrets& secrets, const fs::path& folder,
                  const SqliteSnapshot& snapshot, StorageCopy& copy) {
  const auto http = net::make_curl_client(executor);
  const Outbound outbound(config, secrets.proxy_credentials);
  const auto from = open_blob_folder(folder / kBlobFolderName, false);
  const auto to = open_blob_store(config, secrets, folder, *http, outbound, true);
  const IndexedTask copy_one = [&](std::size_t at) {
    return copy_and_check(*from, *to, snapshot.blobs[at].first, snapshot.blobs[at].second, copy);
  };
  co_await run_side_by_side(snapshot.blobs.size(), kBlobsCopiedAtOnce, copy_one);
}

// A secret that the operator supplied wins over the folder's, as it does in a gateway.
Secrets secrets_for(const Config& config, const Environment& environment) {
  Secrets secrets = read_secrets(config, environment);
  if (secrets.storage_key.empty())
    throw invalid_request("The storage_key that sealed this data is missing. Put it in the secrets folder.");
  const fs::path own = config.server.data_dir / "storage_key";
  if (fs::exists(own) && trim(read_file(own)) != secrets.storage_key) {
    throw invalid_request(
        fmt::format("{0} is not the storage_key that was given, so the replicas could not open saved logins "
                    "and secrets. Give "
                    "them that one. If the gateway never used {0}, remove it.",
                    own.string()));
  }
  return secrets;
}

}  // namespace

void migrate(Config config, const Environment& environment, const fs::path& source, std::ostream& out) {
  spdlog::set_level(spdlog::level::err);
  std::signal(SIGPIPE, SIG_IGN);
  if (!config.storage.is_shared())
    throw invalid_request("Set [storage] postgres to the database that is to get the data.");
  if (!fs::exists(source / kStorageFileName))
    throw invalid_request(source.string() + " holds no database. Name the gateway's data folder.");
  if (config.s3.url.empty() && config.storage.files_dir.empty())
    config.storage.files_dir = config.server.data_dir / kBlobFolderName;
  config.server.data_dir = source;
  const DataFolder folder(source);  // its lock shows that no gateway is running, and keeps one from starting
  const Secrets secrets = secrets_for(config, environment);

  // The original stays in its own format, for a way back.
  const fs::path draft = source / "migrating.db";
  const auto remove_draft = [&draft] {
    for (const char* ending : {"", "-wal", "-shm"}) fs::remove(draft.string() + ending);
  };
  remove_draft();
  const OnExit tidy(remove_draft);
  const SqliteSnapshot snapshot = copy_sqlite_storage(source / kStorageFileName, draft);
  StorageCopy copy{snapshot.sessions, snapshot.unfinished_turns};
  const auto copy_files = [&] {
    run_loop([&](Executor executor) {
      return copy_blobs(std::move(executor), config, secrets, source, snapshot, copy);
    });
  };
  const std::int64_t rows =
      import_into_postgres(*open_sqlite_copy(draft), {config.storage.postgres, secrets.postgres_password},
                           Sealer(secrets.storage_key), copy_files);
  write_private_file(source / kMigratedMarkName, "");
  out << fmt::format("Copied {} rows from {} into PostgreSQL, and read every row and file back.\n{}", rows,
                     source.string(), copy.describe())
      << "Give every replica the owner_key, jwt_secret and storage_key that this data was used with.\n";
}

}  // namespace glovebox::gateway

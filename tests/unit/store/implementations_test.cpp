#include "contract.hpp"
#include "gateway/store/blob_folder.hpp"
#include "gateway/store/sqlite/sqlite_storage.hpp"
#include "servers.hpp"

namespace glovebox::gateway {
namespace {

using std::filesystem::path;

// One line here holds another database, or another medium of blobs, to the whole contract.
const DatabaseKind kDatabases[] = {
    {"Sqlite",
     [](const Executor& executor, const path& folder, const Sealer& sealer) {
       return open_sqlite_storage(executor, folder / "db", sealer, false);
     }},
    {"Postgres",
     [](const Executor& executor, const path& folder, const Sealer& sealer) {
       return open_postgres_storage(executor, postgres_for(folder), sealer);
     }},
};

const BlobMedium kBlobMedia[] = {
    {"Folder", [](const Executor&, const path& folder) { return open_blob_folder(folder, false); }},
    {"SyncedFolder", [](const Executor&, const path& folder) { return open_blob_folder(folder, true); }},
    {"S3", [](const Executor& executor,
              const path& folder) { return open_s3_blobs(bucket_for(executor, folder), folder); }},
};

const auto kNameOfKind = [](const auto& test) { return std::string(test.param.name); };

}  // namespace

INSTANTIATE_TEST_SUITE_P(Each, StorageContract, testing::ValuesIn(kDatabases), kNameOfKind);
INSTANTIATE_TEST_SUITE_P(Each, BlobContract, testing::ValuesIn(kBlobMedia), kNameOfKind);

}  // namespace glovebox::gateway

#pragma once

#include "gateway/store/postgres/postgres_storage.hpp"
#include "gateway/store/s3/s3_blobs.hpp"

// The PostgreSQL and the S3 server that tests/e2e/harness/stores.py has started around this program.
namespace glovebox::gateway {

// A schema that is empty for a new folder, and the same one again for the same folder.
PostgresLogin postgres_for(const std::filesystem::path& folder);
// The same for a bucket.
S3Bucket bucket_for(const Executor& executor, const std::filesystem::path& folder);

}  // namespace glovebox::gateway

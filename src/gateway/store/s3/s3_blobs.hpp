#pragma once

#include <filesystem>

#include "glovebox/gateway/store/blob_store.hpp"
#include "s3_bucket.hpp"

namespace glovebox::gateway {

// Blobs as the objects files/SESSION/SHA256. An object's name needs all its bytes, so they first go to a
// nameless file in `spool_folder`.
std::unique_ptr<BlobStore> open_s3_blobs(S3Bucket bucket, std::filesystem::path spool_folder);

}  // namespace glovebox::gateway

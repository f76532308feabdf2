#pragma once

#include <filesystem>
#include <memory>

#include "glovebox/base/files.hpp"
#include "glovebox/gateway/store/blob_store.hpp"

namespace glovebox::gateway {

// Keeps each blob as the file SESSION/SHA256 under the folder, and removes what a crash left half received.
// With `syncs`, a claimed blob survives a power cut. An open blob stays readable after it is removed.
std::unique_ptr<BlobStore> open_blob_folder(std::filesystem::path folder, bool syncs, bool is_shared = false);

// While the result is held, by any process, no blob in that folder is removed. Blocks.
Descriptor hold_blob_folder(const std::filesystem::path& folder);
// Copies a blob from one such folder to another. False if it is not there. Blocks.
bool copy_blob(const std::filesystem::path& from, const std::filesystem::path& to, SessionKey session,
               const std::string& sha256);

}  // namespace glovebox::gateway

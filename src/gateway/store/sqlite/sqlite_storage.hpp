#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "../sql/connection.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

// Opens or makes the file, and applies the migrations that it lacks. Only one gateway may use a file.
// Throws storage_failed, and leaves the file untouched if a newer Glovebox wrote it.
std::unique_ptr<Storage> open_sqlite_storage(const Executor& executor, const std::filesystem::path& file,
                                             const Sealer& sealer, bool syncs_each_commit);

// Opens a copy for reading table by table. It is brought to the newest format, with all events in `events`.
std::unique_ptr<Connection> open_sqlite_copy(const std::filesystem::path& file);

// What a copy of the database holds.
struct SqliteSnapshot {
  std::int64_t sessions = 0;
  std::int64_t unfinished_turns = 0;
  std::vector<std::pair<SessionKey, std::string>> blobs;  // those that its files name
};

// Copies the database as it is at one moment, without holding up a gateway that uses it, and checks the copy.
// No turn resumes from the copy. Throws storage_failed.
SqliteSnapshot copy_sqlite_storage(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace glovebox::gateway

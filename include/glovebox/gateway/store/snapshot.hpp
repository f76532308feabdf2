#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

struct Snapshot {
  std::int64_t sessions = 0;
  std::int64_t unfinished_turns = 0;
  std::vector<std::pair<SessionKey, std::string>> blobs;  // those that its files name
};

// Copies the database as it is at one moment, without holding up a gateway that uses it, and checks the copy.
// Throws storage_failed.
Snapshot copy_database(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace glovebox::gateway

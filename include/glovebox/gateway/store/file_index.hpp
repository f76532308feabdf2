#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

struct FileRecord {
  std::string path;
  std::string blob;  // the name of the file that holds its bytes
  std::string sha256;
  std::int64_t size = 0;
  std::int64_t modified_ms = 0;
};

struct FilePlacement {
  FileRecord file;
  std::string replaced_blob;
};

// The manifest of each session's workspace.
class FileIndex {
 public:
  static constexpr int kMaxFiles = 10000;

  explicit FileIndex(Database& database) : database_(database) {}

  // With `keep_existing`, a name that is taken becomes "name (2).ext". Throws conflict where a file and a
  // folder would share a name, and too_large past the quota.
  Task<FilePlacement> put(SessionKey session, FileRecord file, bool keep_existing, std::int64_t quota_bytes);
  Task<std::optional<FileRecord>> find(SessionKey session, std::string path);
  // In order of path.
  Task<std::vector<FileRecord>> list(SessionKey session, std::string after_path, int limit);

 private:
  Database& database_;
};

}  // namespace glovebox::gateway

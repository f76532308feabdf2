#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::gateway {

using BlobNames = std::set<std::string>;

struct FilePlacement {
  WorkspaceEntry file;
  BlobNames replaced;
};

// The manifest of each session's workspace. Writes throw too_large past the quota.
class FileIndex {
 public:
  explicit FileIndex(Database& database) : database_(database) {}

  // These two follow links, and throw invalid_request for one that leads out of the workspace.
  // With `keep_existing`, a name that is taken becomes "name (2).ext". Throws conflict where a file and a
  // folder would share a name.
  Task<FilePlacement> put(SessionKey session, WorkspaceEntry file, bool keep_existing,
                          std::int64_t quota_bytes);
  Task<std::optional<WorkspaceEntry>> find(SessionKey session, std::string path);

  // Returns the blobs of the files that it replaced or removed.
  Task<BlobNames> apply(SessionKey session, const WorkspaceChanges& changes, std::int64_t quota_bytes);
  // Those that no file has.
  Task<BlobNames> unnamed_among(SessionKey session, BlobNames blobs);
  Task<std::set<SessionKey>> erased_among(std::set<SessionKey> sessions);

  // All in order of path.
  Task<std::vector<WorkspaceEntry>> list_files(SessionKey session, std::string after_path, int limit);
  Task<std::vector<WorkspaceEntry>> all_entries(SessionKey session);
  Task<std::vector<WorkspaceEntry>> entries_at(SessionKey session, std::set<std::string> paths);

 private:
  Database& database_;
};

}  // namespace glovebox::gateway

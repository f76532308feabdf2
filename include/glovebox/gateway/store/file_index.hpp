#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::gateway {

// Where a file was put, and the blob of the file that was there before.
struct FilePlacement {
  WorkspaceEntry file;
  BlobNames replaced;
};

// The manifest of each session's workspace: its paths, and the blob that each file names. A write that
// would pass the quota throws too_large and changes nothing. One to an erased session throws not_found.
class FileIndex {
 public:
  virtual ~FileIndex() = default;

  // put() and find() follow links, and throw invalid_request for one that leads out of the workspace.
  // With `keep_existing`, a name that is taken becomes "name (2).ext". Throws conflict where a file and a
  // folder would share a name.
  virtual Task<FilePlacement> put(SessionKey session, WorkspaceEntry file, bool keep_existing,
                                  std::int64_t quota_bytes) = 0;
  virtual Task<std::optional<WorkspaceEntry>> find(SessionKey session, std::string path) = 0;

  // Returns the blobs of the files that it replaced or removed. Removals alone are allowed past the quota.
  // No path may be put twice.
  virtual Task<BlobNames> apply(SessionKey session, const WorkspaceChanges& changes,
                                std::int64_t quota_bytes) = 0;
  // Those of the blobs that no file of the session names. It and all_entries() take many short steps.
  virtual Task<BlobNames> unnamed_among(SessionKey session, BlobNames blobs) = 0;

  virtual Task<std::set<SessionKey>> erased_among(std::set<SessionKey> sessions) = 0;

  // These three are in the byte order of paths. list_files() leaves out folders and links.
  virtual Task<std::vector<WorkspaceEntry>> list_files(SessionKey session, std::string after_path,
                                                       int limit) = 0;
  virtual Task<std::vector<WorkspaceEntry>> all_entries(SessionKey session) = 0;
  virtual Task<std::vector<WorkspaceEntry>> entries_at(SessionKey session, std::set<std::string> paths) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <string>

#include "glovebox/base/weak_registry.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/store/blob_store.hpp"
#include "glovebox/gateway/store/disk_reserve.hpp"
#include "glovebox/gateway/store/file_index.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// A workspace's state in memory: one for each session, while it is written to or a shell mirrors it.
struct OpenWorkspace {
  std::set<std::string>
      written;  // paths that were changed from outside the shell, and that it has not fetched yet
  Deadline last_blob_moved;  // to or from the shell, which shows that a long copy is still going on

  // For adding and removing blobs, so that no blob is removed just as a file comes to name it.
  Mutex mutex;
  BlobNames maybe_unnamed;  // removed before the mutex is released, unless a file names them
  // What its shell may still upload.
  std::int64_t bytes_allowed = 0;
  std::size_t blobs_allowed = 0;
};

// Some bytes of a file, with the size of all of it.
struct FilePart {
  std::string bytes;
  std::int64_t file_size = 0;
};

// Every session's files: a manifest, and the blobs that it names. A blob is stored before a file names it and
// removed only after none does, so a gateway that crashes leaves a spare blob at worst.
class Workspaces {
 public:
  // Has the shell upload these files, and gives their entries as they arrived.
  using Upload = std::function<Task<std::vector<WorkspaceEntry>>(std::vector<std::string> paths)>;

  // Is told the size of a file that has arrived, and refuses it by throwing.
  using Admit = std::function<Task<>(std::int64_t size)>;

  Workspaces(FileIndex& index, BlobStore& blobs, const DiskReserve& disk, const LimitsConfig& limits)
      : index_(index), blobs_(blobs), disk_(disk), limits_(limits) {}

  // While this says that a turn needs a session's files, work on them waits out an outage of the database
  // or S3.
  std::function<bool(SessionKey)> is_waited_for = [](SessionKey) { return false; };

  // Streams the request's body into a file.
  Task<WorkspaceEntry> receive(net::HttpExchange& exchange, SessionKey session, std::string path,
                               bool keep_existing, Admit admit = nullptr);
  Task<WorkspaceEntry> write(SessionKey session, std::string path, std::string bytes);
  // Answers with a file, as an attachment.
  Task<> send(net::HttpExchange& exchange, SessionKey session, std::string path);
  Task<FilePart> read(SessionKey session, std::string path, std::int64_t offset, std::size_t most);
  Task<std::vector<WorkspaceEntry>> list(SessionKey session, std::string after_path, int limit);
  Task<> erase(SessionKey session);
  // Finds the blobs of erased sessions that a crash left, for tidy().
  Task<> find_leftovers();
  // Removes the blobs that could not go at the time, as a backup held them.
  Task<> tidy();
  [[nodiscard]] std::int64_t quota_bytes() const { return std::int64_t{limits_.workspace_mb} * 1024 * 1024; }

  // For a shell, which holds the workspace open for as long as it lives.
  std::shared_ptr<OpenWorkspace> open(SessionKey session) { return open_.find_or_make(session); }
  // Also removes the blobs that a crash left behind.
  Task<std::vector<WorkspaceEntry>> all_entries(SessionKey session);
  Task<std::vector<WorkspaceEntry>> take_written(SessionKey session);
  // Returns the paths of the files that were saved.
  Task<std::vector<std::string>> save(SessionKey session, WorkspaceChanges changes, Upload upload);
  Task<> send_blob(net::HttpExchange& exchange, SessionKey session, std::string sha256);
  Task<> receive_blob(net::HttpExchange& exchange, SessionKey session);
  Task<> send_batch(net::HttpExchange& exchange, SessionKey session);
  Task<> receive_batch(net::HttpExchange& exchange, SessionKey session);

 private:
  using Change = std::function<Task<>(OpenWorkspace&)>;

  template <typename Work>
  std::invoke_result_t<Work> patiently(SessionKey session, Work work);
  Task<std::unique_ptr<BlobReader>> open_blob(SessionKey session, std::string sha256);
  Task<> claim(SessionKey session, NewBlob& blob);
  Task<> find_sizes(SessionKey session, const std::vector<WorkspaceEntry>& entries,
                    std::map<std::string, std::int64_t>& sizes);
  Task<> remove_unnamed(SessionKey session, BlobNames blobs);
  // Runs the work under the mutex, and then removes the blobs that it left unnamed, even if it threw.
  Task<> change(SessionKey session, Change work);
  Task<WorkspaceEntry> store(SessionKey session, std::string path, bool keep_existing,
                             BlobStore::Source source, Admit admit);
  Task<> place(OpenWorkspace& workspace, SessionKey session, NewBlob& blob, WorkspaceEntry& file,
               bool keep_existing);
  Task<> complete_and_apply(OpenWorkspace& workspace, SessionKey session, WorkspaceChanges& changes,
                            Upload upload);
  Task<> remove_all_blobs(SessionKey session);
  Task<> suspect_all_blobs(OpenWorkspace& workspace, SessionKey session);
  Task<WorkspaceEntry> find_file(SessionKey session, std::string path);

  FileIndex& index_;
  BlobStore& blobs_;
  const DiskReserve& disk_;
  const LimitsConfig& limits_;
  WeakRegistry<SessionKey, OpenWorkspace> open_;
  std::set<SessionKey> untidy_;
};

// Runs work on so many entries, and off the loop's thread if they are many.
Task<> work_on_entries(std::size_t count, std::function<void()> work);

// As the API shows it.
Json describe_file(const WorkspaceEntry& file);

}  // namespace glovebox::gateway

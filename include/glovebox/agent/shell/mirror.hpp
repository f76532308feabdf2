#pragma once

#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::agent {

// The bytes of a session's files, by their SHA-256.
class BlobStore {
 public:
  using Batch = std::vector<std::string>;

  virtual ~BlobStore() = default;
  // Throws not_found if the gateway's file has been replaced meanwhile.
  virtual Task<> fetch(std::string sha256, const Descriptor& file) = 0;
  // Sends that many bytes, and returns their SHA-256.
  virtual Task<std::string> store(const Descriptor& file, std::int64_t size) = 0;
  // The same for many small files, with an answer for each. A blob that could not be fetched is empty.
  virtual Task<Batch> fetch_batch(Batch names) = 0;
  virtual Task<Batch> store_batch(Batch blobs) = 0;
};

// A folder that follows the gateway's manifest, and reports how it has come to differ.
class Mirror {
 public:
  // The process's working folder must not change after this.
  Mirror(std::filesystem::path root, BlobStore& blobs)
      : absolute_root_(std::move(root)), root_(std::filesystem::proximate(absolute_root_)), blobs_(blobs) {}

  // The entries must be in order of path.
  Task<> pull(std::vector<WorkspaceEntry> entries);
  // What has changed since the last scan. Only files whose inode, size or times are new are read.
  WorkspaceChanges scan(std::int64_t quota_bytes);
  // Sends files of the last scan, and says what arrived: a process may have written to them since.
  Task<std::vector<WorkspaceEntry>> push(std::vector<std::string> paths);
  // Sentences on what could not be restored or kept since the last call.
  std::vector<std::string> take_notes() { return std::exchange(notes_, {}); }

 private:
  using Stamp = std::array<std::int64_t, 4>;  // all zero if the file must be read again
  struct Known {
    WorkspaceEntry entry;
    Stamp stamp{};
    int last_scan = 0;
  };
  struct Scan;

  Task<BlobStore::Batch> fetch_small_files(std::span<const WorkspaceEntry> entries);
  // It fetches a file's bytes itself, unless it is given them.
  Task<> place(const WorkspaceEntry& entry, std::string_view bytes);
  Task<> push_batch(std::span<const WorkspaceEntry> files, std::vector<WorkspaceEntry>& arrived);
  WorkspaceEntry mark_saved(const std::string& path, const std::string& sha256);
  void mark_unsaved(const std::string& path, const Error& problem);
  void scan_folder(Scan& scan, const std::string& folder);
  // False if it is not kept.
  bool scan_entry(Scan& scan, const std::string& path, const struct stat& status);
  void note(std::string sentence);

  std::filesystem::path absolute_root_;  // still leads there when a command has taken the root's rights away
  // From the working folder. An absolute path crosses the image's file system, which is slow if that is FUSE.
  std::filesystem::path root_;
  BlobStore& blobs_;
  std::unordered_map<std::string, Known> known_;
  int scans_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace glovebox::agent

#include "glovebox/agent/shell/mirror.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <nettle/sha2.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <ranges>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blob_batch.hpp"

namespace glovebox::agent {
namespace fs = std::filesystem;
using Kind = WorkspaceEntry::Kind;

namespace {

constexpr std::size_t kMaxNotes = 5;
// File times move in ticks, so a file this new could change again and keep its stamp.
constexpr std::int64_t kTickMs = 20;
constexpr std::int64_t kLastMs = 253402300799999;

// Gives the owner rights that a command has taken away, for as long as this lives.
class Rights {
 public:
  Rights(fs::path path, mode_t wanted) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0 || S_ISLNK(status.st_mode) || (status.st_mode & wanted) == wanted)
      return;
    mode_ = status.st_mode;
    if (::chmod(path.c_str(), mode_ | wanted) == 0) path_ = std::move(path);
  }
  Rights(const Rights&) = delete;
  Rights& operator=(const Rights&) = delete;
  ~Rights() {
    if (!path_.empty()) ::chmod(path_.c_str(), mode_);
  }

 private:
  fs::path path_;
  mode_t mode_ = 0;
};

// Rights to every folder between the root and a path. The innermost are given back first.
class Way {
 public:
  Way(const fs::path& root, const fs::path& path, bool make_folders) {
    fs::path folder = root;
    for (const fs::path& name : path.parent_path()) {
      folder /= name;
      if (make_folders && !fs::is_directory(fs::symlink_status(folder))) {
        fs::remove(folder);
        fs::create_directory(folder);
      }
      held_.emplace_front(folder, S_IRWXU);
    }
  }

 private:
  std::list<Rights> held_;
};

// A command may have put a link or a pipe in the file's place.
Descriptor open_to_read(const fs::path& path) {
  const Rights rights(path, S_IRUSR);
  return open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

void hash_into(WorkspaceEntry& entry, const fs::path& path) {
  const Descriptor file = open_to_read(path);
  sha256_ctx hash{};
  sha256_init(&hash);
  std::int64_t done = 0;
  for (std::string block = "-"; !block.empty() && done < entry.size; done += std::ssize(block)) {
    block = read_some(file, static_cast<std::size_t>(entry.size - done));
    sha256_update(&hash, block.size(), reinterpret_cast<const std::uint8_t*>(block.data()));
  }
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_digest(&hash, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
  entry.content = to_hex(digest);
  entry.size = done;
}

std::int64_t to_ms(const timespec& time) {
  return (std::clamp<std::int64_t>(time.tv_sec, 0, kLastMs / 1000) * 1000) + (time.tv_nsec / 1000000);
}

bool goes_in_batch(const WorkspaceEntry& entry) {
  return entry.is_file() && entry.size <= door::kMaxBatchedFileBytes;
}

// Takes entries off the front for as long as the small files among them fit one batch.
std::span<const WorkspaceEntry> take_batch(std::span<const WorkspaceEntry>& entries) {
  std::size_t count = 0;
  for (std::int64_t bytes = 0; count < std::min(entries.size(), door::kMaxBatchPieces); ++count) {
    if (goes_in_batch(entries[count])) bytes += entries[count].size;
    if (bytes > door::kMaxBatchBytes) break;
  }
  return std::exchange(entries, entries.subspan(count)).first(count);
}

}  // namespace

struct Mirror::Scan {
  std::int64_t bytes_left = 0;
  int entries_left = kMaxWorkspaceEntries;
  std::int64_t began_ms = now_ms();
  WorkspaceChanges changes;
};

void Mirror::note(std::string sentence) {
  if (notes_.size() < kMaxNotes) notes_.push_back(std::move(sentence));
}

Task<> Mirror::pull(std::vector<WorkspaceEntry> entries) {
  const Rights to_root(absolute_root_, S_IRWXU);
  for (std::span<const WorkspaceEntry> rest = entries; !rest.empty();) {
    const std::span<const WorkspaceEntry> batch = take_batch(rest);
    const BlobStore::Batch blobs = co_await fetch_small_files(batch);
    for (std::size_t at = 0; at < batch.size(); ++at) {
      const WorkspaceEntry& entry = batch[at];
      try {
        co_await place(entry, blobs[at]);
        known_[entry.path] = {entry};
      } catch (const std::exception& problem) {
        const auto* refusal = dynamic_cast<const Error*>(&problem);
        if (refusal == nullptr || refusal->code() != ErrorCode::kNotFound)
          note(fmt::format("{} is saved, but could not be put here: {}", quote(entry.path), problem.what()));
      }
    }
  }
}

Task<BlobStore::Batch> Mirror::fetch_small_files(std::span<const WorkspaceEntry> entries) {
  BlobStore::Batch names;
  for (const WorkspaceEntry& entry : entries) names.push_back(goes_in_batch(entry) ? entry.content : "");
  try {
    co_return co_await blobs_.fetch_batch(std::move(names));
  } catch (const Error&) {
    co_return BlobStore::Batch(entries.size());  // each is then fetched alone, and its failure is noted
  }
}

Task<> Mirror::place(const WorkspaceEntry& entry, std::string_view bytes) {
  const Way way(root_, entry.path, true);
  const fs::path path = root_ / entry.path;
  if (entry.kind == Kind::kFolder) {
    fs::create_directory(path);
    fs::permissions(path, static_cast<fs::perms>(entry.mode));
    co_return;
  }
  // The old file goes first, as the disk may have no room for both.
  fs::remove_all(path);
  known_.erase(entry.path);
  if (entry.kind == Kind::kLink) {
    fs::create_symlink(entry.content, path);
    co_return;
  }
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  bool is_whole = false;
  const OnExit undo([&] {
    if (!is_whole) ::unlink(path.c_str());
  });
  write_all(file, bytes);
  if (bytes.empty() && entry.size > 0) co_await blobs_.fetch(entry.content, file);
  const timespec modified{entry.modified_ms / 1000, entry.modified_ms % 1000 * 1000000};
  const std::array times = {modified, modified};
  ::futimens(file.get(), times.data());
  ::fchmod(file.get(), static_cast<mode_t>(entry.mode));
  is_whole = true;
}

WorkspaceChanges Mirror::scan(std::int64_t quota_bytes) {
  const Rights to_root(absolute_root_, S_IRWXU);
  Scan scan{.bytes_left = quota_bytes};
  ++scans_;
  scan_folder(scan, "");
  std::erase_if(known_, [&](const auto& known) {
    if (known.second.last_scan != scans_) scan.changes.removed.push_back(known.first);
    return known.second.last_scan != scans_;
  });
  return std::move(scan.changes);
}

void Mirror::scan_folder(Scan& scan, const std::string& folder) {
  const Rights rights(root_ / folder, S_IRUSR | S_IXUSR);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir((root_ / folder).c_str()), ::closedir);
  if (!listing && errno != ENOENT && errno != ENOTDIR) throw errno_error("Cannot list " + quote(folder));
  while (const dirent* found = listing ? ::readdir(listing.get()) : nullptr) {
    const std::string_view name = found->d_name;
    struct stat status{};
    if (name == "." || name == ".." ||
        ::fstatat(::dirfd(listing.get()), found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    const std::string path = folder + found->d_name;
    try {
      if (!scan_entry(scan, path, status)) continue;
    } catch (const std::exception& problem) {
      note(fmt::format("{} is not saved: {}.", quote(path), problem.what()));
      // Its last saved form stays.
      if (const auto known = known_.find(path); known != known_.end()) known->second.last_scan = scans_;
      continue;
    }
    if (S_ISDIR(status.st_mode)) scan_folder(scan, path + "/");
  }
}

bool Mirror::scan_entry(Scan& scan, const std::string& path, const struct stat& status) {
  const bool is_file = S_ISREG(status.st_mode);
  if (!is_file && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode)) return false;
  const std::int64_t size = is_file ? status.st_size : 0;
  if (scan.entries_left == 0 || size > scan.bytes_left)
    throw Error(ErrorCode::kTooLarge,
                "the workspace is full ([limits] workspace_mb, and 50,000 files and folders)");
  const Stamp stamp = {static_cast<std::int64_t>(status.st_ino), size, to_ms(status.st_mtim),
                       to_ms(status.st_ctim)};
  auto known = known_.find(path);
  if (known == known_.end() || known->second.stamp != stamp) {
    if (!is_workspace_path(path))
      throw invalid_request("a path must be UTF-8, of 1024 bytes at most, with no control character or \\");
    WorkspaceEntry entry{path, Kind::kFolder, static_cast<int>(status.st_mode & 0777), "", size};
    if (is_file) {
      entry.kind = Kind::kFile;
      entry.modified_ms = to_ms(status.st_mtim);
      hash_into(entry, root_ / path);
    } else if (S_ISLNK(status.st_mode)) {
      entry.kind = Kind::kLink;
      entry.content = fs::read_symlink(root_ / path);
      if (entry.content.size() > kMaxPathBytes || find_invalid_utf8(entry.content))
        throw invalid_request("a link's target must be UTF-8, of 1024 bytes at most");
    }
    known = known_.try_emplace(path).first;
    if (known->second.entry != entry) scan.changes.put.push_back(entry);
    known->second = {std::move(entry), stamp.back() + kTickMs < scan.began_ms ? stamp : Stamp()};
  }
  known->second.last_scan = scans_;
  --scan.entries_left;
  scan.bytes_left -= size;
  return true;
}

Task<std::vector<WorkspaceEntry>> Mirror::push(std::vector<std::string> paths) {
  const Rights to_root(absolute_root_, S_IRWXU);
  std::vector<WorkspaceEntry> arrived;
  std::vector<WorkspaceEntry> small;
  for (const std::string& path : paths) {
    const WorkspaceEntry& entry = known_.at(path).entry;
    if (goes_in_batch(entry)) {
      small.push_back(entry);
      continue;
    }
    try {
      const Way way(root_, path, false);
      const Descriptor file = open_to_read(root_ / path);
      const std::string sha256 = co_await blobs_.store(file, entry.size);
      arrived.push_back(mark_saved(path, sha256));
    } catch (const Error& problem) {
      mark_unsaved(path, problem);
    }
  }
  for (std::span<const WorkspaceEntry> rest = small; !rest.empty();)
    co_await push_batch(take_batch(rest), arrived);
  co_return arrived;
}

Task<> Mirror::push_batch(std::span<const WorkspaceEntry> files, std::vector<WorkspaceEntry>& arrived) {
  std::vector<std::string> paths;
  BlobStore::Batch blobs;
  for (const WorkspaceEntry& file : files) {
    try {
      const Way way(root_, file.path, false);
      std::string bytes = read_some(open_to_read(root_ / file.path), static_cast<std::size_t>(file.size));
      if (std::ssize(bytes) < file.size) throw Error(ErrorCode::kIoError, "It shrank while it was read.");
      blobs.push_back(std::move(bytes));
      paths.push_back(file.path);
    } catch (const Error& problem) {
      mark_unsaved(file.path, problem);
    }
  }
  try {
    const BlobStore::Batch names = co_await blobs_.store_batch(std::move(blobs));
    for (std::size_t at = 0; at < paths.size(); ++at) arrived.push_back(mark_saved(paths[at], names[at]));
  } catch (const Error& problem) {
    for (const std::string& path : paths) mark_unsaved(path, problem);
  }
}

WorkspaceEntry Mirror::mark_saved(const std::string& path, const std::string& sha256) {
  Known& known = known_.at(path);
  if (std::exchange(known.entry.content, sha256) != sha256) known.stamp = {};
  return known.entry;
}

void Mirror::mark_unsaved(const std::string& path, const Error& problem) {
  note(fmt::format("{} is not saved yet: {}", quote(path), problem.what()));
  known_.at(path) = {.last_scan = scans_};  // so that the next scan reports it again
}

}  // namespace glovebox::agent

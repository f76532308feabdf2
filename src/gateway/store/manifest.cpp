#include "manifest.hpp"

#include <fmt/format.h>
#include <deque>
#include <filesystem>
#include <utility>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

using EntryKind = WorkspaceEntry::Kind;

constexpr int kMaxLinksInPath = 40;

}  // namespace

FilePlacement Manifest::put(WorkspaceEntry file, bool keep_existing, std::int64_t quota_bytes) {
  require_session();
  file.path = follow_links(file.path);
  if (keep_existing) file.path = free_name(file.path);
  require_no_clash(file.path);
  if (const auto old = row_at(file.path)) file.mode = old->mode;
  FilePlacement placement{std::move(file)};
  remove({placement.file.path}, placement.replaced);
  insert(placement.file);
  require_within(add_to_totals(std::exchange(change_, {})), quota_bytes);
  return placement;
}

std::optional<WorkspaceEntry> Manifest::find(const std::string& path) {
  const std::string target = follow_links(path);
  auto entry = row_at(target);
  if (!entry && has_rows_under(target)) entry = WorkspaceEntry{target, EntryKind::kFolder};
  return entry;
}

BlobNames Manifest::apply(const WorkspaceChanges& changes, std::int64_t quota_bytes) {
  require_session();
  BlobNames dropped;
  std::vector<std::string> paths = changes.removed;
  for (const WorkspaceEntry& entry : changes.put) paths.push_back(entry.path);
  remove(paths, dropped);
  for (const WorkspaceEntry& entry : changes.put) insert(entry);
  const Totals used = add_to_totals(std::exchange(change_, {}));
  if (!changes.put.empty()) require_within(used, quota_bytes);
  return dropped;
}

// Resolves a path as the kernel would in the sandbox, where the workspace is /workspace.
std::string Manifest::follow_links(const std::string& path) {
  const auto refusal = [&path](std::string_view why) {
    return invalid_request(fmt::format("The path {} is refused: {}.", quote(path), why));
  };
  std::deque<std::string> ahead;
  const auto put_ahead = [&ahead](std::string_view more) {
    const std::vector<std::string_view> names = split(more, '/');
    ahead.insert(ahead.begin(), names.begin(), names.end());
  };
  put_ahead(path);
  std::string reached;  // with a slash before each name
  for (int links = 0; !ahead.empty();) {
    const std::string name = std::move(ahead.front());
    ahead.pop_front();
    if (name == ".." && reached.empty()) throw refusal("a link in it leads out of the workspace");
    if (name == "..") reached.resize(reached.rfind('/'));
    if (name.empty() || name == "." || name == "..") continue;
    reached.append("/").append(name);
    if (reached.size() > kMaxPathBytes + 1) continue;
    const auto entry = row_at(reached.substr(1));
    if (!entry || entry->kind != EntryKind::kLink) continue;
    if (++links > kMaxLinksInPath) throw refusal("its links lead round in a circle");
    reached.resize(reached.rfind('/'));
    std::string target = entry->content + "/";
    if (target.starts_with("/workspace/")) {
      reached.clear();
      target.erase(0, target.find('/', 1));
    } else if (target.starts_with('/')) {
      throw refusal("a link in it leads out of the workspace");
    }
    put_ahead(target);
  }
  return workspace_path(reached.erase(0, 1));
}

// A folder has a row of its own only once a shell has seen it.
bool Manifest::is_folder(const std::string& path) {
  if (const auto entry = row_at(path)) return entry->kind == EntryKind::kFolder;
  return has_rows_under(path);
}

std::string Manifest::free_name(const std::string& wanted) {
  const std::string extension = std::filesystem::path(wanted).extension().string();
  const std::string stem = wanted.substr(0, wanted.size() - extension.size());
  const auto name = [&](int number) {
    return number == 1 ? wanted : fmt::format("{} ({}){}", stem, number, extension);
  };
  const auto is_taken = [&](int number) { return row_at(name(number)) || has_rows_under(name(number)); };
  // Finds a free number just after a taken one, without trying each of thousands.
  int taken = 0;
  int vacant = 1;
  while (is_taken(vacant)) taken = std::exchange(vacant, vacant + std::max(1, vacant / 8));
  while (vacant - taken > 1) {
    const int middle = (taken + vacant) / 2;
    (is_taken(middle) ? taken : vacant) = middle;
  }
  return name(vacant);
}

void Manifest::require_no_clash(const std::string& path) {
  if (is_folder(path)) throw Error(ErrorCode::kConflict, quote(path) + " is a folder. Choose another path.");
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (const auto above = row_at(path.substr(0, slash)); above && above->is_file())
      throw Error(ErrorCode::kConflict,
                  quote(above->path) + " is a file, not a folder. Choose another path.");
  }
}

void Manifest::require_within(Totals used, std::int64_t quota_bytes) {
  if (used.entries <= kMaxWorkspaceEntries && used.bytes <= quota_bytes) return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("A workspace holds {} files and {} bytes at most. Use a new session, or raise "
                          "[limits] workspace_mb.",
                          kMaxWorkspaceEntries, quota_bytes));
}

void Manifest::require_session() {
  if (!session_exists()) throw Error(ErrorCode::kNotFound, "The session was deleted.");
}

void Manifest::remove(const std::vector<std::string>& paths, BlobNames& dropped) {
  for (const WorkspaceEntry& old : delete_rows(paths)) {
    if (old.is_file()) dropped.insert(old.content);
    change_ = {change_.entries - 1, change_.bytes - old.size};
  }
}

void Manifest::insert(const WorkspaceEntry& entry) {
  insert_row(entry);
  change_ = {change_.entries + 1, change_.bytes + entry.size};
}

}  // namespace glovebox::gateway

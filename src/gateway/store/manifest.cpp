#include "manifest.hpp"

#include <fmt/format.h>
#include <deque>
#include <filesystem>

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
  replace(placement.file, placement.replaced);
  require_within(quota_bytes);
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
  for (const std::string& path : changes.removed) remove(path, dropped);
  for (const WorkspaceEntry& entry : changes.put) replace(entry, dropped);
  if (!changes.put.empty()) require_within(quota_bytes);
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
  std::vector<std::string> reached;
  for (int links = 0; !ahead.empty();) {
    const std::string name = std::move(ahead.front());
    ahead.pop_front();
    if (name == ".." && reached.empty()) throw refusal("a link in it leads out of the workspace");
    if (name == "..") reached.pop_back();
    if (name.empty() || name == "." || name == "..") continue;
    reached.push_back(name);
    const auto entry = row_at(fmt::format("{}", fmt::join(reached, "/")));
    if (!entry || entry->kind != EntryKind::kLink) continue;
    if (++links > kMaxLinksInPath) throw refusal("its links lead round in a circle");
    reached.pop_back();
    std::string target = entry->content + "/";
    if (target.starts_with("/workspace/")) {
      reached.clear();
      target.erase(0, target.find('/', 1));
    } else if (target.starts_with('/')) {
      throw refusal("a link in it leads out of the workspace");
    }
    put_ahead(target);
  }
  return workspace_path(fmt::format("{}", fmt::join(reached, "/")));
}

// A folder has a row of its own only once a shell has seen it.
bool Manifest::is_folder(const std::string& path) {
  if (const auto entry = row_at(path)) return entry->kind == EntryKind::kFolder;
  return has_rows_under(path);
}

std::string Manifest::free_name(const std::string& wanted) {
  const std::string extension = std::filesystem::path(wanted).extension().string();
  std::string path = wanted;
  for (int number = 2; row_at(path) || is_folder(path); ++number) {
    path = fmt::format("{} ({}){}", wanted.substr(0, wanted.size() - extension.size()), number, extension);
  }
  return path;
}

void Manifest::require_no_clash(const std::string& path) {
  if (is_folder(path)) throw Error(ErrorCode::kConflict, quote(path) + " is a folder. Choose another path.");
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (const auto above = row_at(path.substr(0, slash)); above && above->is_file())
      throw Error(ErrorCode::kConflict,
                  quote(above->path) + " is a file, not a folder. Choose another path.");
  }
}

void Manifest::require_within(std::int64_t quota_bytes) {
  const Totals used = totals();
  if (used.entries <= kMaxWorkspaceEntries && used.bytes <= quota_bytes) return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("A workspace holds {} files and {} bytes at most. Use a new session, or raise "
                          "[limits] workspace_mb.",
                          kMaxWorkspaceEntries, quota_bytes));
}

void Manifest::require_session() {
  if (!session_exists()) throw Error(ErrorCode::kNotFound, "The session was deleted.");
}

void Manifest::remove(const std::string& path, BlobNames& dropped) {
  const auto old = row_at(path);
  if (!old) return;
  if (old->is_file()) dropped.insert(old->content);
  delete_row(path);
}

void Manifest::replace(const WorkspaceEntry& entry, BlobNames& dropped) {
  remove(entry.path, dropped);
  insert_row(entry);
}

}  // namespace glovebox::gateway

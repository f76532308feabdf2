#include "agent/browser/chromium/saved_databases.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "agent/browser/chromium/unkept.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {
namespace {

// Enough for a site at the limit, with room for files that change as they are read.
constexpr int kMaxLooks = 40;

std::string database_of(const std::string& site) {
  return "IndexedDB of " + quote(origin_of_site(site));
}

bool has_folder_in(const std::filesystem::path& folder) {
  std::error_code none;
  for (std::filesystem::directory_iterator entry(folder, none);
       !none && entry != std::filesystem::directory_iterator(); entry.increment(none)) {
    if (entry->is_directory(none)) return true;
  }
  return false;
}

}  // namespace

SavedDatabases::SavedDatabases(Executor executor, const std::filesystem::path& profile, StateParts& parts)
    : executor_(std::move(executor)), profile_(profile), folder_(profile / "IndexedDB"), parts_(parts) {}

bool SavedDatabases::copy_changes() {
  std::map<std::string, FileStamps> now = stamps_by_site(folder_);
  std::set<std::string> changed;
  for (const auto& [site, stamps] : now) {
    if (site.starts_with("http") && stamps != seen_[site]) changed.insert(site);
  }
  for (const auto& [site, stamps] : seen_) {
    if (site.starts_with("http") && !now.contains(site)) changed.insert(site);
  }
  seen_ = std::move(now);
  behind_.insert(changed.begin(), changed.end());
  // One that could not be copied is tried again.
  if (is_copying_) {
    queue_.insert(changed.begin(), changed.end());
  } else if (!behind_.empty()) {
    queue_ = behind_;
    is_copying_ = true;
    spawn(executor_, copy_queued());
  }
  return !changed.empty();
}

Task<> SavedDatabases::wait_for_copy(Deadline deadline) {
  for (bool in_time = true; in_time && is_copying_;) in_time = co_await copied_.wait(deadline);
}

Task<> SavedDatabases::copy_queued() {
  while (!queue_.empty()) {
    const std::string site = queue_.extract(queue_.begin()).value();
    try {
      const bool is_whole = co_await copy_site(site);
      if (is_whole && !queue_.contains(site)) behind_.erase(site);
    } catch (const std::exception& problem) {
      spdlog::warn("a site's IndexedDB was not saved: {}", problem.what());
    }
    settled_part_ = next_part_;
    has_changed_ = true;
  }
  is_copying_ = false;
  copied_.notify();
}

Task<bool> SavedDatabases::copy_site(std::string site) {
  CopiedFiles copy;
  if (copies_.contains(site)) copy = copies_[site];
  for (int look = 0; look < kMaxLooks; ++look) {
    const FileStamps stamps = stamps_of_site(folder_, site);
    over_limit_.erase(site);
    if (!has_room_for(site, stamps)) over_limit_.insert(site);
    if (stamps.empty() || over_limit_.contains(site)) {
      copies_.erase(site);
      co_return true;
    }
    FileChanges changes = read_changes(folder_, site, stamps, copy, next_part_);
    for (auto& part : changes.new_parts) co_await parts_.store(part.first, std::move(part.second));
    if (!changes.is_whole) continue;
    copies_[site] = std::move(copy);
    co_return true;
  }
  co_return false;
}

bool SavedDatabases::has_room_for(const std::string& site, const FileStamps& stamps) const {
  std::size_t files = stamps.size();
  std::size_t bytes = 0;
  for (const auto& [path, stamp] : stamps) bytes += stamp.size;
  for (const auto& [other, copy] : copies_) {
    if (other == site) continue;
    files += copy.size();
    for (const auto& [path, file] : copy) bytes += file.stamp.size;
  }
  return files <= browser_state::kMaxDatabaseFiles && bytes <= browser_state::kMaxDatabaseBytes;
}

void SavedDatabases::add_changes(Json& state) {
  if (!std::exchange(has_changed_, false)) return;
  Json sites = Json::object();
  Json kept = Json::array();
  for (const auto& [site, copy] : copies_) {
    for (const auto& [path, file] : copy) {
      Json& parts = sites[site][path] = Json::array();
      for (const CopiedFile::Piece& piece : file.pieces) parts.push_back(piece.part);
      kept.insert(kept.end(), parts.begin(), parts.end());
    }
  }
  state["indexed_db"] = std::move(sites);
  state[browser_state::kParts] = {{"kept", std::move(kept)}, {"next", settled_part_}};
}

void SavedDatabases::list_unkept(Json& unkept) const {
  for (const std::string& site : over_limit_) {
    const std::string why =
        fmt::format("the limit for all sites' IndexedDB is {} MiB in {} files",
                    browser_state::kMaxDatabaseBytes >> 20, browser_state::kMaxDatabaseFiles);
    unkept.push_back(unkept_storage("The " + database_of(site), why, origin_of_site(site), true));
  }
  for (const std::string& site : behind_) {
    if (over_limit_.contains(site)) continue;
    unkept.push_back(unkept_storage("The latest change to the " + database_of(site),
                                    "it was still being saved", origin_of_site(site), false));
  }
  if (has_folder_in(profile_ / "File System") || has_folder_in(profile_ / "Service Worker/CacheStorage"))
    unkept.push_back(unkept_storage("What sites had in offline caches and private files",
                                    "those are never kept", "", false));
  if (has_folder_in(profile_ / "WebStorage")) {
    unkept.push_back(
        unkept_storage("What storage buckets, and frames from other sites, had in databases and caches",
                       "those are never kept", "", false));
  }
}

Task<std::vector<Loss>> SavedDatabases::restore(const Json& state) {
  next_part_ = settled_part_ =
      std::max(next_part_, integer_member(member(state, browser_state::kParts), "next"));
  std::vector<Loss> losses;
  const Json& sites = member(state, "indexed_db");
  for (auto site = sites.begin(); site != sites.end(); ++site) {
    try {
      co_await restore_site(site.key(), site.value());
    } catch (const std::exception& problem) {
      std::error_code ignored;
      for (const auto& [path, stamp] : stamps_of_site(folder_, site.key()))
        std::filesystem::remove(folder_ / path, ignored);
      has_changed_ = true;
      losses.push_back(
          {.text = fmt::format("The {} could not be restored: {}", database_of(site.key()), problem.what()),
           .holds_back = true,
           .origin = origin_of_site(site.key())});
    }
  }
  seen_ = stamps_by_site(folder_);
  co_return losses;
}

Task<> SavedDatabases::restore_site(std::string site, const Json& files) {
  CopiedFiles copy;
  for (auto entry = files.begin(); entry != files.end(); ++entry) {
    if (!is_path_of_site(entry.key(), site)) throw invalid_request("One of its files has a wrong name.");
    const std::filesystem::path path = folder_ / entry.key();
    std::filesystem::create_directories(path.parent_path());
    const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    const auto parts = entry->get<std::vector<std::int64_t>>();
    for (const std::int64_t part : parts) co_await parts_.fetch(part, file);
    copy[entry.key()] = describe_copy(path, parts);
  }
  copies_[site] = std::move(copy);
}

}  // namespace glovebox::agent

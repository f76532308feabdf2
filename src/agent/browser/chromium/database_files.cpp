#include "agent/browser/chromium/database_files.hpp"

#include <fcntl.h>

#include <algorithm>

#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxBytesAtOnce = std::size_t{16} << 20;

// A file that goes meanwhile is left out, and the next look then differs.
void add_stamps(const fs::path& folder, const std::string& path, bool with_blobs, FileStamps& stamps) {
  std::error_code gone;
  for (fs::directory_iterator entry(folder / path, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone)) {
    const std::string name = entry->path().filename();
    const std::string inner = fs::path(path) / name;
    std::error_code unread;
    if (entry->is_directory(unread)) {
      if (with_blobs || !name.ends_with(".blob")) add_stamps(folder, inner, with_blobs, stamps);
    } else if (name != "LOCK" && !name.starts_with("LOG")) {
      const FileStamp stamp{entry->file_size(unread), entry->last_write_time(unread)};
      if (!unread) stamps[inner] = stamp;
    }
  }
}

std::size_t hash_of_piece(std::string_view bytes) {
  return std::hash<std::string_view>()(bytes);
}

// Returns how many bytes were new.
std::size_t read_file_changes(const fs::path& path, CopiedFile& copied, FileChanges& changes,
                              std::int64_t& next_part) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::size_t new_bytes = 0;
  std::size_t index = 0;
  for (;; ++index) {
    std::string bytes = read_some(file, browser_state::kMaxPartBytes);
    if (bytes.empty()) break;
    const std::size_t hash = hash_of_piece(bytes);
    if (index < copied.pieces.size() && copied.pieces[index].hash == hash) continue;
    if (index == copied.pieces.size()) copied.pieces.emplace_back();
    copied.pieces[index] = {next_part, hash};
    new_bytes += bytes.size();
    changes.new_parts[next_part++] = std::move(bytes);
  }
  copied.pieces.resize(index);
  return new_bytes;
}

}  // namespace

std::string site_of_path(const std::string& path) {
  const std::string first = path.substr(0, path.find('/'));
  return first.substr(0, first.rfind(".indexeddb."));
}

std::string origin_of_site(const std::string& site) {
  const std::size_t host = site.find('_');
  const std::size_t port = site.rfind('_');
  if (host == port) return site;
  const std::string number = site.substr(port + 1);
  // The colons of an IPv6 address are underscores there.
  std::string name = site.substr(host + 1, port - host - 1);
  if (name.starts_with('[')) name = replace_all(name, "_", ":");
  return site.substr(0, host) + "://" + name + (number == "0" ? "" : ":" + number);
}

bool is_path_of_site(const std::string& path, const std::string& site) {
  const auto is_name = [](std::string_view part) {
    return !part.empty() && part != "." && part != ".." && part.find('\0') == std::string_view::npos;
  };
  return site_of_path(path) == site && std::ranges::all_of(split(path, '/'), is_name);
}

std::map<std::string, FileStamps> stamps_by_site(const fs::path& folder) {
  FileStamps all;
  add_stamps(folder, "", false, all);
  std::map<std::string, FileStamps> sites;
  for (const auto& [path, stamp] : all) sites[site_of_path(path)][path] = stamp;
  return sites;
}

FileStamps stamps_of_site(const fs::path& folder, const std::string& site) {
  FileStamps stamps;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone)) {
    const std::string name = entry->path().filename();
    if (site_of_path(name) == site) add_stamps(folder, name, true, stamps);
  }
  return stamps;
}

FileChanges read_changes(const fs::path& folder, const std::string& site, const FileStamps& stamps,
                         CopiedFiles& copy, std::int64_t& next_part) {
  std::erase_if(copy, [&stamps](const auto& entry) { return !stamps.contains(entry.first); });
  FileChanges changes;
  std::size_t bytes = 0;
  for (const auto& [path, stamp] : stamps) {
    CopiedFile& copied = copy[path];
    if (copied.stamp == stamp) continue;
    if (bytes >= kMaxBytesAtOnce) return changes;
    try {
      bytes += read_file_changes(folder / path, copied, changes, next_part);
    } catch (const Error&) {
      return changes;  // the file has gone
    }
    copied.stamp = stamp;
  }
  changes.is_whole = stamps_of_site(folder, site) == stamps;
  return changes;
}

CopiedFile describe_copy(const fs::path& file, const std::vector<std::int64_t>& parts) {
  CopiedFile copied{.stamp = {fs::file_size(file), fs::last_write_time(file)}};
  const Descriptor written = open_file(file, O_RDONLY);
  for (const std::int64_t part : parts)
    copied.pieces.push_back({part, hash_of_piece(read_some(written, browser_state::kMaxPartBytes))});
  return copied;
}

}  // namespace glovebox::agent

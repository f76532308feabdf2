#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// Reads the files in which Chromium keeps IndexedDB, while Chromium may be writing them.
namespace glovebox::agent {

// Differs whenever a file has been written.
struct FileStamp {
  std::size_t size = 0;
  std::filesystem::file_time_type written;
  bool operator==(const FileStamp&) const = default;
};
// By path, from the IndexedDB folder.
using FileStamps = std::map<std::string, FileStamp>;

// A file as it was copied: its pieces in order, each a part of the saved state.
struct CopiedFile {
  struct Piece {
    std::int64_t part = 0;
    std::size_t hash = 0;
  };
  FileStamp stamp;
  std::vector<Piece> pieces;
};
using CopiedFiles = std::map<std::string, CopiedFile>;

// What one look at a site's files found.
struct FileChanges {
  std::map<std::int64_t, std::string> new_parts;
  bool is_whole = false;  // the copy is now of one moment, as a crash would have left the files
};

// The site as Chromium names its folders, such as "https_example.com_0".
std::string site_of_path(const std::string& path);
std::string origin_of_site(const std::string& site);
// Whether the path stays inside the folder, and belongs to the site.
bool is_path_of_site(const std::string& path, const std::string& site);

// Every site's files but its blobs, of which there may be thousands. No blob changes without another file.
std::map<std::string, FileStamps> stamps_by_site(const std::filesystem::path& folder);
FileStamps stamps_of_site(const std::filesystem::path& folder, const std::string& site);

// Brings `copy` nearer to the files, whose stamps were just taken. Pieces that differ get numbers from
// `next_part` on. It stops early when it holds many bytes.
FileChanges read_changes(const std::filesystem::path& folder, const std::string& site,
                         const FileStamps& stamps, CopiedFiles& copy, std::int64_t& next_part);
// Describes a file that was just written from these parts.
CopiedFile describe_copy(const std::filesystem::path& file, const std::vector<std::int64_t>& parts);

}  // namespace glovebox::agent

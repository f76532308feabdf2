#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/json.hpp"

// What the gateway and a shell agree on about a session's files.
namespace glovebox {

inline constexpr int kMaxWorkspaceEntries = 50000;
inline constexpr std::size_t kMaxPathBytes = 1024;

// A path as a caller or a sandbox gives it, made relative to /workspace. Throws invalid_request.
std::string workspace_path(std::string_view given);
bool is_workspace_path(std::string_view path);
bool is_sha256(std::string_view hex);

// A file, a folder or a link. One that was read from JSON has a path inside the workspace.
struct WorkspaceEntry {
  enum class Kind : std::uint8_t { kFile = 0, kFolder = 1, kLink = 2 };  // stored as these numbers

  std::string path;
  Kind kind = Kind::kFile;
  int mode = 0644;
  std::string content;  // a file's SHA-256 in hex, or a link's target
  std::int64_t size = 0;
  std::int64_t modified_ms = 0;

  [[nodiscard]] bool is_file() const { return kind == Kind::kFile; }
  bool operator==(const WorkspaceEntry&) const = default;
};

// [path, kind, mode, content, size, modified_ms]. Reading throws an Error for anything else.
void to_json(Json& json, const WorkspaceEntry& entry);
void from_json(const Json& json, WorkspaceEntry& entry);

// How a workspace has come to differ. Each list has kMaxWorkspaceEntries at most.
struct WorkspaceChanges {
  std::vector<WorkspaceEntry> put;
  std::vector<std::string> removed;
};

void to_json(Json& json, const WorkspaceChanges& changes);
void from_json(const Json& json, WorkspaceChanges& changes);

}  // namespace glovebox

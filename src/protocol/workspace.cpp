#include "glovebox/protocol/workspace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

constexpr std::int64_t kMaxEntryBytes = std::int64_t{1} << 40;
constexpr std::int64_t kYear10000Ms = 253402300800000;

bool has_bad_bytes(std::string_view path) {
  return find_invalid_utf8(path) ||
         std::ranges::any_of(path, [](unsigned char byte) { return byte < 0x20 || byte == '\\'; });
}

bool is_number_below(const Json& value, std::int64_t end) {
  return value.is_number_integer() && value.get<std::int64_t>() >= 0 && value.get<std::int64_t>() < end;
}

void require_well_formed(bool holds) {
  if (!holds) throw Error(ErrorCode::kProtocol, "The list of files is malformed.");
}

}  // namespace

std::string workspace_path(std::string_view given) {
  const auto refusal = [given](std::string_view rule) {
    return invalid_request(fmt::format("The path {} is refused: {}.", quote(given), rule));
  };
  constexpr std::string_view kRoot = "/workspace/";
  const std::string_view path = given.starts_with(kRoot) ? given.substr(kRoot.size()) : given;
  if (path.size() > kMaxPathBytes) throw refusal("keep it to 1024 bytes");
  if (has_bad_bytes(path)) throw refusal("write it in UTF-8, with no control character or backslash");
  std::vector<std::string_view> names = split(path, '/');
  std::erase(names, ".");
  if (std::ranges::any_of(names, [](std::string_view name) { return name.size() > 255; }))
    throw refusal("keep each name in it to 255 bytes");
  std::string plain = fmt::format("{}", fmt::join(names, "/"));
  if (!is_workspace_path(plain))
    throw refusal("it must name a file inside the workspace, like reports/may.pdf, with no \"..\"");
  return plain;
}

bool is_workspace_path(std::string_view path) {
  const auto is_bad = [](std::string_view name) { return name.empty() || name == "." || name == ".."; };
  return !path.empty() && path.size() <= kMaxPathBytes && !has_bad_bytes(path) &&
         std::ranges::none_of(split(path, '/'), is_bad);
}

bool is_sha256(std::string_view hex) {
  return hex.size() == 64 && hex.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void to_json(Json& json, const WorkspaceEntry& entry) {
  json = Json::array(
      {entry.path, static_cast<int>(entry.kind), entry.mode, entry.content, entry.size, entry.modified_ms});
}

void from_json(const Json& json, WorkspaceEntry& entry) {
  require_well_formed(json.is_array() && json.size() == 6 && json[0].is_string() &&
                      is_number_below(json[1], 3) && is_number_below(json[2], 01000) && json[3].is_string() &&
                      is_number_below(json[4], kMaxEntryBytes) && is_number_below(json[5], kYear10000Ms));
  entry = {json[0], static_cast<WorkspaceEntry::Kind>(json[1].get<int>()), json[2], json[3], json[4],
           json[5]};
  require_well_formed(is_workspace_path(entry.path) &&
                      (entry.is_file() ? is_sha256(entry.content) : entry.content.size() <= kMaxPathBytes));
}

void to_json(Json& json, const WorkspaceChanges& changes) {
  json = {{"put", changes.put}, {"removed", changes.removed}};
}

void from_json(const Json& json, WorkspaceChanges& changes) {
  const Json& put = member(json, "put");
  const Json& removed = member(json, "removed");
  require_well_formed(put.is_array() && put.size() <= kMaxWorkspaceEntries && removed.is_array() &&
                      removed.size() <= kMaxWorkspaceEntries &&
                      std::ranges::all_of(removed, &Json::is_string));
  changes = {put.get<std::vector<WorkspaceEntry>>(), removed.get<std::vector<std::string>>()};
}

}  // namespace glovebox

#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::agent::browser_upload {

inline ToolSpec spec() {
  return {
      .name = "browser_upload",
      .description = "Give workspace files to a file field, drop zone or button, or else the open chooser.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "target": {"type": "string"},
          "within": {"type": "string"},
          "paths": {"type": "array", "items": {"type": "string"}}
        },
        "required": ["paths"]
      })"),
      .position = 13,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever, .target_use = "upload"},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr std::size_t kMaxFilesAtOnce = 20;

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const std::vector<std::string> paths = fields.strings("paths").value_or(std::vector<std::string>());
  if (paths.empty() || paths.size() > kMaxFilesAtOnce) {
    throw fields.error("paths", fmt::format("must list 1 to {} files in the workspace.", kMaxFilesAtOnce));
  }
  const std::filesystem::path folder = box.new_upload_folder();
  Json files = Json::array();
  for (const std::string& typed : paths) {
    const std::string path = workspace_path(typed);
    const std::filesystem::path local =
        folder / std::to_string(files.size()) / std::filesystem::path(path).filename();
    std::filesystem::create_directories(local.parent_path());
    co_await box.workspace().fetch(path, local);
    files.push_back(local.string());
  }
  Json action = {{"kind", "upload"}, {"use", "upload"}, {"files", std::move(files)}};
  box.copy_target(fields, action);
  if (!action.contains("target")) {
    const std::optional<FrameId> frame = box.page().offer_open_chooser();
    if (!frame) throw fields.error("target", "is required, as no file chooser is open.");
    action["frame"] = *frame;
  }
  co_return co_await box.act(std::move(action), stop);
}
#endif

}  // namespace glovebox::agent::browser_upload

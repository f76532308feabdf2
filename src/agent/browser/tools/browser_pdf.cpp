#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::agent::browser_pdf {

inline ToolSpec spec() {
  return {
      .name = "browser_pdf",
      .description = "Print the page to a workspace PDF.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"path": {"type": "string"}}
      })"),
      .position = 15,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const auto typed = fields.string("path");
  const std::string wanted = workspace_path(typed.value_or("page.pdf"));
  co_await box.reporter().require_page(stop);
  const ScratchFolder folder(box.scratch_dir());
  const std::filesystem::path local = folder.path() / "page.pdf";
  co_await box.approve(Confirm::kAll, "Save the page as " + quote(wanted));
  const std::string note = co_await box.cover_secrets(true, stop);
  co_await box.page().print_to_pdf(local, stop);
  const std::string path = co_await box.workspace().store(wanted, local, !typed);
  co_return mcp::ToolResult::success(fmt::format("Saved the page as {} ({} bytes).{}", quote(path, 300),
                                                 std::filesystem::file_size(local), note));
}
#endif

}  // namespace glovebox::agent::browser_pdf

#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"

#ifndef GLOVEBOX_SPECS_ONLY
#include "agent/browser/toolbox/rows.hpp"
#endif

namespace glovebox::agent::browser_rows {

inline ToolSpec spec() {
  return {
      .name = "browser_rows",
      .description = "A long stretch of a table, grid or list, as data.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"target": {"type": "string"}, "within": {"type": "string"}, "cursor": {"type": "string"}}
      })"),
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .only_for_scripts = true,
      .approval = ToolApproval::kNever,
      .replay = {.mode = Replay::kSkipped},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  constexpr int kCharactersInACall = 100'000;
  box.require_current_extension("browser.rows");
  Json request = {{"limit", kCharactersInACall}, {"after", fields.string("cursor").value_or("")}};
  const FrameId frame = co_await box.frame_for(fields, request, stop);
  Rows read = co_await read_rows(box, frame, std::move(request), stop);

  mcp::ToolResult result = mcp::ToolResult::success(fmt::format("Read {} rows.", read.body.size()));
  result.structured = {{"header", read.header ? Json(*read.header) : Json()},
                       {"rows", Json::array()},
                       {"cursor", read.next_cursor},
                       {"notes", box.script().take_masked_remarks()}};
  for (Rows::Entry& row : read.body) result.structured["rows"].push_back(std::move(row.cells));
  co_return result;
}
#endif

}  // namespace glovebox::agent::browser_rows

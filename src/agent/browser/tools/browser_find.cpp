#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_find {

inline ToolSpec spec() {
  return {
      .name = "browser_find",
      .description = "The controls with a role and a name, as data.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"role": {"type": "string"}, "name": {"type": "string"}, "within": {"type": "string"}}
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
  box.require_current_extension("browser.find");
  Json request = Json::object();
  for (const char* name : {"role", "name", "within"}) request[name] = trim(fields.string(name).value_or(""));
  co_await box.reporter().require_page(stop);
  const std::vector<ScriptClient::Visit> visits =
      co_await box.script().call_frames_within("controls", request, stop);

  Json controls = Json::array();
  bool is_placed = false;
  for (const ScriptClient::Visit& visit : visits) {
    is_placed = is_placed || member(visit.reply, "isPlaced") == true;
    for (Json control : member(visit.reply, "controls")) {
      for (const char* name : {"name", "value", "row"})
        control[name] = box.script().passwords().apply(string_member(control, name));
      controls.push_back(std::move(control));
    }
  }
  if (!is_placed)
    throw Error(
        ErrorCode::kRefused,
        fmt::format("No row, card, section or dialog shows {}. Give words that it has, or a ref in it.",
                    quote(string_member(request, "within"))));
  mcp::ToolResult result = mcp::ToolResult::success(fmt::format("Found {}.", controls.size()));
  result.structured = {{"controls", std::move(controls)}, {"notes", box.script().take_masked_remarks()}};
  co_return result;
}
#endif

}  // namespace glovebox::agent::browser_find

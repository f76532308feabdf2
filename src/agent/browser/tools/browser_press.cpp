#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_press {

inline ToolSpec spec() {
  return {
      .name = "browser_press",
      .description = "Either press keys or type text by keys, in the target or the focus.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "keys": {"type": "string", "description": "Such as Enter, or Control+A Delete"},
          "text": {"type": "string"},
          "select": {"type": "string", "description": "Words to select first"},
          "target": {"type": "string"},
          "within": {"type": "string"}
        }
      })"),
      .position = 6,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kAlways, .targets_focus = true},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr std::size_t kMaxTypedBytes = 5000;

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const std::string keys = fields.string("keys").value_or("");
  const std::string text = fields.string("text").value_or("");
  const bool selects = fields.find("select") != nullptr;
  if (keys.empty() == text.empty() && !(selects && keys.empty()))
    throw fields.error("keys", R"(or "text" is required, but not both.)");
  if (keys.size() + text.size() > kMaxTypedBytes) {
    throw fields.error(keys.empty() ? "text" : "keys",
                       fmt::format("is over {} bytes. Use browser_fill for long text.", kMaxTypedBytes));
  }
  Json action = {{"kind", "press"}, {"use", "any"}, {"text", text}, {"keys", keys}};
  if (!keys.empty() && trim(keys).empty()) action["keys"] = "Space";
  if (selects) {
    const std::string words(trim(fields.required_string("select")));
    if (words.empty() || words.size() > kMaxTypedBytes)
      throw fields.error("select",
                         fmt::format("must be words of the target, up to {} bytes.", kMaxTypedBytes));
    box.require_current_extension(R"("select")");
    action["select"] = words;
  }
  box.copy_target(fields, action);
  return box.act(std::move(action), std::move(stop));
}
#endif

}  // namespace glovebox::agent::browser_press

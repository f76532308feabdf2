#include "glovebox/agent/engine/turn_trail.hpp"

#include <algorithm>

#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

void TurnTrail::apply(const Json& entry) {
  const std::string kind = string_member(entry, "kind");
  if (kind == journal::kIntent) {
    *this = {};
    return;
  }
  if (kind == journal::kResume) {
    steps.resize(std::min(steps.size(), static_cast<std::size_t>(integer_member(entry, "steps_kept"))));
    return;
  }
  has_started_work = true;
  if (kind == journal::kCall) {
    open_tool = string_member(entry, "name");
  } else if (kind == journal::kResult) {
    const auto result = mcp::ToolResult::from_json(member(entry, "result"));
    const std::string cut_off = string_member(entry, "cut_off");
    if (tool_has(std::exchange(open_tool, {}), &ToolSpec::gives_up) && !result.is_error)
      given_up = result.text();
    if (!has_asked_model && cut_off != journal::kCutOffUnapproved)
      steps.push_back({result.text(), result.is_error, !cut_off.empty()});
  } else if (kind == journal::kMessage || kind == journal::kCompact) {
    has_asked_model = true;
    last_word.reset();
    if (member(entry, "role") != "assistant") return;
    ++replies;
    const Json& content = member(entry, "content");
    const auto is_call = [](const Json& block) { return member(block, "type") == "tool_use"; };
    if (std::none_of(content.begin(), content.end(), is_call))
      last_word = ModelReply{content, string_member(entry, "stop_reason")};
  }
}

}  // namespace glovebox::agent

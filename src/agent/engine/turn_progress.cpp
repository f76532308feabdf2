#include "glovebox/agent/engine/turn_progress.hpp"

#include <algorithm>

#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

void TurnProgress::apply(const JournalEntry& entry) {
  if (!std::holds_alternative<journal::Resume>(entry)) has_started_work = true;
  const Overloaded take{
      [this](const journal::Intent&) { *this = {}; },
      [this](const journal::Resume& resume) { steps.resize(std::min(steps.size(), resume.steps_kept)); },
      [this](const journal::Call& call) {
        open_tool = call.name;
        if (tool_has(call.name, &ToolSpec::asks_user)) open_question = call.input;
      },
      [this](const journal::Result& closed) {
        const mcp::ToolResult& result = closed.result;
        asked.reset();
        if (tool_has(open_tool, &ToolSpec::asks_user) && !result.is_error) asked.emplace(open_question);
        if (tool_has(std::exchange(open_tool, {}), &ToolSpec::gives_up) && !result.is_error)
          given_up = result.text();
        if (!has_asked_model && closed.cut_off != journal::CutOff::kUnapproved)
          steps.push_back({result.text(), result.is_error, closed.cut_off.has_value()});
      },
      [this](const journal::Message& message) {
        has_asked_model = true;
        final_reply.reset();
        if (message.role != journal::Role::kAssistant) return;
        ++replies;
        const auto is_call = [](const Json& block) { return member(block, "type") == "tool_use"; };
        if (std::none_of(message.content.begin(), message.content.end(), is_call))
          final_reply = ModelReply{message.content, message.stop_reason.value_or("")};
      },
      [this](const journal::Compact&) {
        has_asked_model = true;
        final_reply.reset();
      },
      [](const journal::Prompt&) {},
      [](const journal::End&) {}};
  std::visit(take, entry);
}

}  // namespace glovebox::agent

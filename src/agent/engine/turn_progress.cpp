#include "glovebox/agent/engine/turn_progress.hpp"

#include <algorithm>

#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

void TurnProgress::apply(const JournalEntry& entry) {
  if (!std::holds_alternative<journal::Resume>(entry)) has_started_work = true;
  const Overloaded take{
      [this](const journal::Intent&) { *this = {}; },
      [this](const journal::Resume& resume) { steps.resize(std::min(steps.size(), resume.steps_kept)); },
      [this](const journal::Call& call) { open_call_ = call; },
      [this](const journal::Result& closed) { take_result(closed); },
      [this](const journal::Message& message) {
        has_asked_model = true;
        final_reply.reset();
        if (message.role != journal::Role::kAssistant) return;
        ++replies;
        has_unchecked_action = false;
        const auto is_call = [](const Json& block) { return member(block, "type") == "tool_use"; };
        if (std::none_of(message.content.begin(), message.content.end(), is_call))
          final_reply = ModelReply{message.content, message.stop_reason.value_or("")};
      },
      [this](const journal::Compact&) {
        has_asked_model = true;
        final_reply.reset();
      },
      [](const journal::Prompt&) {},
      [](const journal::Mend&) {},
      [](const journal::End&) {}};
  std::visit(take, entry);
}

void TurnProgress::take_result(const journal::Result& closed) {
  const journal::Call call = std::exchange(open_call_, {});
  const mcp::ToolResult& result = closed.result;
  if (!has_asked_model && closed.cut_off != journal::CutOff::kUnapproved)
    steps.push_back({result.text(), result.is_error, closed.cut_off.has_value()});
  asked.reset();
  const ToolSpec* tool = find_tool(call.name);
  if (tool == nullptr || result.is_error) return;
  if (tool->gives_up) given_up = result.text();
  if (tool->answers) answer = string_member(call.input, "answer");
  if (tool->asks_user) asked.emplace(call.input);
  const bool awaits_text =
      tool->replay.only_waits && (call.input.contains("text") || call.input.contains("gone"));
  if (tool->changes_browser()) has_unchecked_action = true;
  if (tool->makes_actions || awaits_text) has_unchecked_action = false;
}

}  // namespace glovebox::agent

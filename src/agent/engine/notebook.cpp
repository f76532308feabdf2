#include "glovebox/agent/engine/notebook.hpp"

#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

void Notebook::apply(const JournalEntry& entry) {
  if (const auto* call = std::get_if<journal::Call>(&entry)) {
    open_note_ = tool_has(call->name, &ToolSpec::keeps_note) ? call->input : Json();
  } else if (const auto* closed = std::get_if<journal::Result>(&entry)) {
    const Json note = std::exchange(open_note_, {});
    if (note.is_null() || closed->result.is_error) return;
    if (member(note, "replace") == true) text_.clear();
    text_ += string_member(note, "text") + "\n";
  } else if (const auto* compact = std::get_if<journal::Compact>(&entry);
             compact != nullptr && compact->summary) {
    summary_ = *compact->summary;
  }
}

}  // namespace glovebox::agent

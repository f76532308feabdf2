#include "glovebox/protocol/journal.hpp"

#include "glovebox/base/text.hpp"
#include "record_codec.hpp"

namespace glovebox {
namespace {

// More than the digest and the notes on earlier steps quote.
constexpr std::size_t kGistResultBytes = 1100;
constexpr std::size_t kGistTalkBytes = 2100;

Json gist_of_reply(const Json& content) {
  Json blocks = Json::array();
  for (const Json& block : content) {
    if (member(block, "type") == "text")
      blocks.push_back({{"type", "text"}, {"text", clip(string_member(block, "text"), kGistTalkBytes)}});
    if (member(block, "type") == "tool_use")
      blocks.push_back({{"type", "tool_use"}, {"id", member(block, "id")}});
  }
  return blocks;
}

}  // namespace

std::string_view kind_of(const JournalEntry& entry) {
  return std::visit([](const auto& known) { return known.kName; }, entry);
}

std::string entry_text(JournalEntry entry) {
  return to_text(codec::write(std::move(entry)));
}

JournalEntry gist_of(const JournalEntry& entry) {
  if (const auto* message = std::get_if<journal::Message>(&entry)) {
    const bool is_reply = message->role == journal::Role::kAssistant;
    return journal::Message{message->role, is_reply ? gist_of_reply(message->content) : Json::array(),
                            message->stop_reason};
  }
  if (const auto* closed = std::get_if<journal::Result>(&entry)) {
    mcp::ToolResult result = mcp::ToolResult::success(clip(closed->result.text(), kGistResultBytes));
    result.is_error = closed->result.is_error;
    return journal::Result{closed->call_id, std::move(result), closed->cut_off};
  }
  if (const auto* compact = std::get_if<journal::Compact>(&entry))
    return journal::Compact{Json::array(), compact->context_tokens, compact->summary};
  return entry;
}

std::string gist_of_stored(std::string stored) {
  if (stored.size() <= kSmallEntryBytes) return stored;
  try {
    return entry_text(gist_of(codec::read<JournalEntry>(parse_own_json(stored))));
  } catch (const Error&) {
    return stored;  // the agent says what is wrong with it
  }
}

}  // namespace glovebox

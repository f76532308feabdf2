#include "glovebox/protocol/journal.hpp"

#include "record_codec.hpp"

namespace glovebox::journal {

Json prompt(const std::string& fingerprint) {
  return {{"kind", kPrompt}, {"fingerprint", fingerprint}};
}

Json intent(const TurnSpec& spec) {
  return {{"kind", kIntent}, {"intent", spec.intent}, {"url", spec.url}};
}

Json resume(std::size_t steps_kept) {
  return {{"kind", kResume}, {"steps_kept", steps_kept}};
}

Json message(const std::string& role, Json content) {
  return {{"kind", kMessage}, {"role", role}, {"content", std::move(content)}};
}

Json reply(Json content, const std::string& stop_reason) {
  Json entry = message("assistant", std::move(content));
  entry["stop_reason"] = stop_reason;
  return entry;
}

Json call(const std::string& call_id, const std::string& name, const Json& input) {
  return {{"kind", kCall}, {"call_id", call_id}, {"name", name}, {"input", input}};
}

Json result(const std::string& call_id, const mcp::ToolResult& result, std::string_view cut_off) {
  Json entry = {{"kind", kResult}, {"call_id", call_id}, {"result", result.to_json()}};
  if (!cut_off.empty()) entry["cut_off"] = cut_off;
  return entry;
}

Json compact(Json content, std::int64_t context_tokens) {
  return {{"kind", kCompact}, {"content", std::move(content)}, {"context_tokens", context_tokens}};
}

Json end(const Outcome& outcome) {
  return {{"kind", kEnd}, {"outcome", outcome}};
}

}  // namespace glovebox::journal

namespace glovebox {

std::string_view kind_of(const JournalEntry& entry) {
  return std::visit([](const auto& known) { return known.kName; }, entry);
}

std::string entry_text(JournalEntry entry) {
  return to_text(codec::write(std::move(entry)));
}

}  // namespace glovebox

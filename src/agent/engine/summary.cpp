#include "summary.hpp"

#include <fmt/format.h>

#include <numeric>

#include "embedded/kSummaryPrompt.hpp"
#include "glovebox/base/text.hpp"
#include "user_message.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kBytesForWord = 8;
constexpr std::size_t kFewestPieceBytes = 100;

std::string piece_for(const Json& block, bool is_models) {
  const std::string type = string_member(block, "type");
  if (type == "thinking") return "Agent thought: " + to_text(member(block, "thinking"));
  if (type == "tool_use")
    return fmt::format("Agent called {} {}", string_member(block, "name"), to_text(member(block, "input")));
  if (type == "text") return (is_models ? "Agent said: " : "Message: ") + to_text(member(block, "text"));
  if (type != "tool_result") return "";
  std::string text;
  for (const Json& inner : member(block, "content")) text += string_member(inner, "text");
  return (member(block, "is_error") == true ? "Failure: " : "Result: ") + to_text(text);
}

// The longest pieces, which are pages, are cut first.
std::string transcript_of(const Json& messages, std::size_t max_bytes) {
  std::vector<std::string> pieces;
  for (const Json& message : messages) {
    for (const Json& block : message["content"])
      pieces.push_back(piece_for(block, message["role"] == "assistant"));
  }
  std::erase(pieces, "");
  std::size_t longest = max_bytes;
  const auto add = [&longest](std::size_t sum, const std::string& piece) {
    return sum + std::min(piece.size(), longest);
  };
  while (longest > kFewestPieceBytes &&
         std::accumulate(pieces.begin(), pieces.end(), std::size_t{0}, add) > max_bytes)
    longest = longest * 9 / 10;
  std::string text;
  for (const std::string& piece : pieces) text += clip(piece, longest) + "\n";
  return text;
}

}  // namespace

std::string summary_request(const Json& messages, std::size_t history_bytes, std::size_t summary_bytes) {
  Json content = Json::array();
  add_data(content, "transcript", transcript_of(messages, history_bytes));
  add_text(content,
           fmt::format("Summarise that transcript now, in {} words at most.", summary_bytes / kBytesForWord));
  const Json message = {{"role", "user"}, {"content", std::move(content)}};
  const Json system = {{"type", "text"}, {"text", embedded::kSummaryPrompt}};
  return fmt::format(R"("system":[{}],"messages":[{}])", to_text(system), to_text(message));
}

}  // namespace glovebox::agent

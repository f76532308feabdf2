#include "glovebox/agent/engine/digest.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxDigestLines = 3000;
constexpr std::size_t kFirstRequestsKept = 3;
constexpr std::size_t kTalkBytes = 2000;
constexpr std::size_t kActionBytes = 300;

}  // namespace

void Digest::apply(const Json& entry) {
  const std::string kind = string_member(entry, "kind");
  if (kind == journal::kIntent && !string_member(entry, "intent").empty()) {
    add("The user asked: " + quote(string_member(entry, "intent"), kTalkBytes), true);
    if (++requests_ <= kFirstRequestsKept) first_requests_ += lines_.back().text + "\n";
  } else if (kind == journal::kMessage && member(entry, "role") == "assistant") {
    for (const Json& block : member(entry, "content")) {
      if (member(block, "type") == "text")
        add("You said: " + quote(string_member(block, "text"), kTalkBytes), true);
    }
  } else if (kind == journal::kCall) {
    open_call_ = string_member(entry, "name") + " " + clip(to_text(member(entry, "input")), kActionBytes);
  } else if (kind == journal::kResult && !open_call_.empty()) {
    const auto result = mcp::ToolResult::from_json(member(entry, "result"));
    add(fmt::format("{} {}: {}", std::exchange(open_call_, {}), result.is_error ? "failed" : "gave",
                    quote(result.text(), kActionBytes)),
        false);
  } else if (kind == journal::kEnd) {
    add("That request did not finish.", true);
  }
}

void Digest::add(std::string text, bool is_talk) {
  lines_.push_back({std::move(text), is_talk});
  if (lines_.size() > kMaxDigestLines) lines_.pop_front();
}

std::string Digest::text(std::size_t max_bytes) const {
  const std::string first = clip(first_requests_, max_bytes / 8);
  std::deque<std::string_view> kept;
  std::size_t bytes = first.size();
  for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
    if (!line->is_talk && bytes > max_bytes / 2) continue;
    bytes += line->text.size() + 1;
    if (bytes > max_bytes)
      return fmt::format("{}\n(Some lines are left out.)\n{}", trim(first), fmt::join(kept, "\n"));
    kept.push_front(line->text);
  }
  return fmt::format("{}", fmt::join(kept, "\n"));
}

}  // namespace glovebox::agent

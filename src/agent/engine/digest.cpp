#include "glovebox/agent/engine/digest.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxDigestLines = 3000;
constexpr std::size_t kFirstRequestsKept = 3;
constexpr std::size_t kTalkBytes = 2000;
constexpr std::size_t kActionBytes = 300;

}  // namespace

void Digest::apply(const JournalEntry& entry) {
  const Overloaded take{[this](const journal::Intent& intent) {
                          if (intent.intent.empty()) return;
                          add("The user asked: " + quote(intent.intent, kTalkBytes), true);
                          if (++requests_ <= kFirstRequestsKept) first_requests_ += lines_.back().text + "\n";
                        },
                        [this](const journal::Message& message) {
                          if (message.role != journal::Role::kAssistant) return;
                          for (const Json& block : message.content) {
                            if (member(block, "type") == "text")
                              add("You said: " + quote(string_member(block, "text"), kTalkBytes), true);
                          }
                        },
                        [this](const journal::Call& call) {
                          open_call_ = call.name + " " + clip(to_text(call.input), kActionBytes);
                        },
                        [this](const journal::Result& closed) {
                          if (open_call_.empty()) return;
                          add(fmt::format("{} {}: {}", std::exchange(open_call_, {}),
                                          closed.result.is_error ? "failed" : "gave",
                                          quote(closed.result.text(), kActionBytes)),
                              false);
                        },
                        [this](const journal::End&) { add("That request did not finish.", true); },
                        [](const journal::Prompt&) {},
                        [](const journal::Resume&) {},
                        [](const journal::Mend&) {},
                        [](const journal::Compact&) {}};
  std::visit(take, entry);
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

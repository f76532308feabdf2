#include "agent/session/loss_notices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxLosses = 1000;
constexpr std::size_t kMaxNoticeBytes = 3000;
constexpr std::size_t kMaxResultBytes = 12'000;
constexpr std::string_view kHeldBack =
    "Not run: this may rely on something that the page has lost. Put that right, and then ask again.\n";
constexpr std::string_view kHeading = "Lost when the browser was restarted:\n";

}  // namespace

void LossNotices::add(Loss loss) {
  const auto is_same = [&loss](const Entry& entry) {
    return entry.loss.text == loss.text && entry.loss.field == loss.field;
  };
  std::erase_if(entries_, is_same);
  if (entries_.size() < kMaxLosses) entries_.push_back({std::move(loss)});
}

void LossNotices::warn(std::string text) {
  if (entries_.size() < kMaxLosses)
    entries_.push_back({.loss = {.text = std::move(text)}, .is_warning = true});
}

void LossNotices::load(const Json& untold) {
  for (const Json& loss : untold) {
    add({string_member(loss, "text"), member(loss, "holds_back") == true, string_member(loss, "tab"),
         string_member(loss, "origin"), string_member(loss, "field")});
  }
}

Json LossNotices::untold() {
  review();
  Json untold = Json::array();
  for (const Entry& entry : entries_) {
    if (entry.is_told || entry.is_warning) continue;
    const Loss& loss = entry.loss;
    untold.push_back({{"text", loss.text},
                      {"holds_back", loss.holds_back},
                      {"tab", loss.tab},
                      {"origin", loss.origin},
                      {"field", loss.field}});
  }
  return untold;
}

void LossNotices::review() {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const Bearing bearing = browser_.bearing_of(entry->loss);
    if (bearing == Bearing::kPast) entry->loss.holds_back = false;
    const bool is_over = entry->is_told && (entry->is_briefed || bearing == Bearing::kPast);
    entry = bearing == Bearing::kMended || is_over ? entries_.erase(entry) : entry + 1;
  }
}

// Those that an action may rely on come first, so that they are not the ones that are cut.
std::string LossNotices::text_of(bool Entry::* already) const {
  std::string text;
  std::size_t left_out = 0;
  for (const bool holds_back : {true, false}) {
    for (const Entry& entry : entries_) {
      if (entry.*already || entry.is_warning || entry.loss.holds_back != holds_back) continue;
      if (text.size() < kMaxNoticeBytes) {
        text += fmt::format("- {}\n", entry.loss.text);
      } else {
        ++left_out;
      }
    }
  }
  if (left_out > 0) text += fmt::format("- {} more things were lost. Check every field.\n", left_out);
  if (!text.empty()) text.insert(0, kHeading);
  for (const Entry& entry : entries_) {
    if (entry.is_warning && !(entry.*already) && text.size() < 2 * kMaxNoticeBytes)
      text += entry.loss.text + "\n";
  }
  return std::string(trim(text));
}

std::string LossNotices::take_briefing() {
  review();
  restart_note_.clear();
  // A turn may have ended before its model read the last briefing.
  for (Entry& entry : entries_) entry.is_briefed = false;
  const std::string text = text_of(&Entry::is_briefed);
  for (Entry& entry : entries_) entry.is_briefed = true;
  return text.empty() ? "" : text + "\n";
}

std::string LossNotices::take_untold() {
  review();
  restart_note_.clear();
  std::string text = text_of(&Entry::is_told);
  for (Entry& entry : entries_) entry.is_told = true;
  return text;
}

std::string LossNotices::why_held_back(const std::string& tool, bool is_models_call) {
  if (entries_.empty() || !tool_has(tool, &ToolSpec::changes_browser)) return "";
  // A model that acts has taken the page in hand. One that only talks leaves the next caller to be told.
  if (is_models_call) {
    for (Entry& entry : entries_) entry.is_told = entry.is_told || entry.is_briefed;
    return "";
  }
  review();
  const auto is_relied_on = [this](const Entry& entry) {
    return !entry.is_told && entry.loss.holds_back && browser_.bearing_of(entry.loss) == Bearing::kHere;
  };
  if (tool_has(tool, &ToolSpec::runs_despite_loss) || std::ranges::none_of(entries_, is_relied_on)) return "";
  return std::string(kHeldBack) + text_of(&Entry::is_told);
}

// A bare note of the restart gets a block of its own, and leaves the tool's text as programs expect it.
void LossNotices::add_to(mcp::ToolResult& result, bool is_models_call, const SecretMask& mask) {
  review();
  std::string text = mask.in_text(text_of(is_models_call ? &Entry::is_briefed : &Entry::is_told));
  for (Entry& entry : entries_) {
    entry.is_on_its_way = !(is_models_call ? entry.is_briefed : entry.is_told);
    entry.is_briefed = entry.is_briefed || is_models_call;
  }
  const std::string note(trim(std::exchange(restart_note_, {})));
  const std::string own = string_member(result.content.at(0), "text");
  if (own.starts_with(kHeldBack)) text.clear();
  if (!text.empty() && own.size() + text.size() < kMaxResultBytes) {
    result.content[0]["text"] = own + "\n" + std::exchange(text, {});
  }
  text = std::string(trim(note + "\n" + text));
  if (!text.empty()) result.content.push_back({{"type", "text"}, {"text", text}});
}

void LossNotices::note_delivered() {
  for (Entry& entry : entries_) entry.is_told = std::exchange(entry.is_on_its_way, false) || entry.is_told;
}

}  // namespace glovebox::agent

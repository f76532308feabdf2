#include "user_message.hpp"

#include <fmt/format.h>

#include "glovebox/common/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::string_view kVoiceNote =
    "Your reply to this request is spoken aloud. Keep it to one or two short sentences of plain words, "
    "with no Markdown, lists or addresses.";

void add_text(Json& content, std::string_view text) {
  content.push_back({{"type", "text"}, {"text", text}});
}

// The data cannot close its own tag, so nothing in it can pass for the user's words.
void add_data(Json& content, std::string_view tag, std::string data) {
  if (trim(data).empty()) return;
  const std::string lowered = to_lower(data);
  const std::string closing = fmt::format("</{}", tag);
  for (auto at = lowered.rfind(closing); at != std::string::npos;
       at = std::string_view(lowered).substr(0, at).rfind(closing)) {
    data.replace(at, 1, "&lt;");
  }
  add_text(content, fmt::format("<{0}>\n{1}\n</{0}>", tag, data));
}

}  // namespace

Json opening_content(const TurnSpec& spec, const History& history, const std::string& browser_note,
                     const std::string& snapshot) {
  Json content = history.answers_for_open_calls("Not run: the turn ended first.");
  add_data(content, "earlier", history.earlier_notes());
  add_data(content, "browser", browser_note);
  add_data(content, "page", snapshot);
  add_data(content, "context", spec.context);
  if (const std::string done = history.current_notes(); !done.empty()) {
    add_data(content, "already_done", done);
    add_text(content, "Those first steps of the request are already done. Do not repeat them.");
  }
  if (spec.voice) add_text(content, kVoiceNote);
  add_text(content, spec.intent);
  return content;
}

}  // namespace glovebox::agent

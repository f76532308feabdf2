#include "glovebox/agent/engine/circles.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

// A page that is loaded again gives its controls new refs.
std::string without_refs(std::string text, std::string_view opening) {
  for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    text.erase(at, text.find_first_not_of("0123456789", at) - at);
  }
  return text;
}

}  // namespace

int Circles::stale_replies() const {
  return reply_ == Reply::kNew ? 0 : stale_before_ + (reply_ == Reply::kStale ? 1 : 0);
}

void Circles::begin_reply() {
  stale_before_ = stale_replies();
  reply_ = Reply::kEmpty;
}

std::string Circles::note_call(const std::string& tool, const Json& input, const mcp::ToolResult& result) {
  const std::string outcome = without_refs(to_text(result.content), "[e");
  // On one page, another ref is another control, though the two results may read the same.
  const bool has_arrived = outcome.find("\\nURL: ") != std::string::npos;
  const std::string arguments = has_arrived ? without_refs(to_text(input), "\"e") : to_text(input);
  const bool is_new = seen_.insert(fingerprint_of(tool + arguments + outcome)).second;
  const bool waits = replay_traits(tool).only_waits || (tool_has(tool, &ToolSpec::runs_in_shell) &&
                                                        arguments.find("sleep") != std::string::npos);
  reply_ = std::max(reply_, is_new ? Reply::kNew : waits ? Reply::kWaits : Reply::kStale);
  if (reply_ != Reply::kStale || stale_replies() < kRepliesToWarn) return "";
  return fmt::format(
      "You are going in circles: your last {} replies only repeated earlier calls, with the same results. At "
      "{} the "
      "turn is stopped. Try another way, ask the user, or call task_failed.",
      stale_replies(), kRepliesToStop);
}

}  // namespace glovebox::agent

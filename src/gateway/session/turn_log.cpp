#include "glovebox/gateway/session/turn_log.hpp"

#include "glovebox/base/time.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::gateway {

void to_json(Json& json, const TurnProgress& progress) {
  json = {{"usage", progress.usage},
          {"files", progress.files},
          {"model", progress.model.empty() ? Json() : Json(progress.model)}};
}

void from_json(const Json& json, TurnProgress& progress) {
  progress = {member(json, "usage").get<Usage>(), json.value("files", std::vector<std::string>()),
              string_member(json, "model")};
}

void TurnLog::start(const std::string& turn_id, const TurnSpec& spec) {
  Json data = {{"session_id", session_id_}, {"intent", spec.intent}};
  if (!spec.url.empty()) data["url"] = spec.url;
  if (!spec.tool.empty()) data["tool"] = spec.tool;
  event(turn_id, "start", std::move(data));
}

void TurnLog::event(const std::string& turn_id, std::string name, Json data) {
  data["turn_id"] = turn_id;
  if (name != "text") data["time"] = to_rfc3339(now_ms());
  changes_.events.push_back({++last_event_id_, turn_id, std::move(name), to_text(data)});
}

void TurnLog::call(const std::string& turn_id, const std::string& call_id, const std::string& name,
                   const Json& input) {
  entry(turn_id, journal::call(call_id, name, input));
  event(turn_id, "tool_call", {{"call_id", call_id}, {"name", name}, {"input", input}});
}

void TurnLog::result(const std::string& turn_id, const std::string& call_id, const mcp::ToolResult& result,
                     std::string_view cut_off) {
  entry(turn_id, journal::result(call_id, result, cut_off));
  Json data = {{"call_id", call_id}, {"is_error", result.is_error}, {"text", result.text()}};
  const auto is_image = [](const Json& block) { return member(block, "type") == "image"; };
  if (changes_.screenshots.contains(call_id) ||
      std::any_of(result.content.begin(), result.content.end(), is_image))
    data["has_screenshot"] = true;
  event(turn_id, "tool_result", std::move(data));
}

void TurnLog::unknown_result(const std::string& turn_id, const std::string& call_id) {
  result(
      turn_id, call_id,
      mcp::ToolResult::failure("The outcome is unknown: the sandbox went while this action ran, so it may or "
                               "may not have happened. Check before you repeat it."),
      journal::kCutOffRunning);
}

void TurnLog::unapproved_result(const std::string& turn_id, const std::string& call_id) {
  result(turn_id, call_id,
         mcp::ToolResult::failure("Not done: it was waiting for an approval when the sandbox went. Nobody "
                                  "declined it, so it may be asked for again."),
         journal::kCutOffUnapproved);
}

void TurnLog::done(const std::string& turn_id, const Outcome& outcome, const TurnProgress& progress) {
  Json data = outcome;
  data.update(Json(progress));
  data["session_id"] = session_id_;
  event(turn_id, "done", std::move(data));
}

void TurnLog::entry(const std::string& turn_id, const Json& entry) {
  changes_.journal.push_back(
      {turn_id, string_member(entry, "kind"), string_member(entry, "call_id"), to_text(entry)});
}

}  // namespace glovebox::gateway

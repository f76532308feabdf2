#include "glovebox/gateway/session/session_log.hpp"

#include <algorithm>

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxJoinedBytes = 512;

}  // namespace

void to_json(Json& json, const TurnProgress& progress) {
  json = {{"usage", progress.usage},
          {"files", progress.files},
          {"model", progress.model.empty() ? Json() : Json(progress.model)}};
  if (!progress.unpriced_models.empty()) json["unpriced_models"] = progress.unpriced_models;
}

void from_json(const Json& json, TurnProgress& progress) {
  progress = {member(json, "usage").get<Usage>(), json.value("files", std::vector<std::string>()),
              string_member(json, "model"), json.value("unpriced_models", std::set<std::string>())};
}

void SessionLog::add_event(const std::string& turn_id, Event event) {
  std::vector<StoredEvent>& events = pending_.changes.events;
  // Text that comes while the last commit is under way joins that which waits for the next.
  if (auto* text = std::get_if<event::Text>(&event)) {
    const StoredEvent* last = events.empty() ? nullptr : &events.back();
    if (last != nullptr && last->name == event::Text::kName && last->turn_id == turn_id &&
        last->data.size() < kMaxJoinedBytes) {
      text->delta.insert(0, string_member(parse_own_json(last->data), "delta"));
      events.pop_back();
      --last_event_id_;
    }
  }
  std::string name(name_of(event));
  events.push_back(
      {++last_event_id_, turn_id, std::move(name), event_data(std::move(event), turn_id, {now_ms()})});
}

void SessionLog::add_entry(const std::string& turn_id, JournalEntry entry) {
  JournalRow row{.turn_id = turn_id, .kind = std::string(kind_of(entry))};
  if (const auto* call = std::get_if<journal::Call>(&entry)) row.call_id = call->call_id;
  if (const auto* result = std::get_if<journal::Result>(&entry)) row.call_id = result->call_id;
  JournalEntry gist = gist_of(entry);
  row.entry = entry_text(std::move(entry));
  if (row.entry.size() > kSmallEntryBytes && row.kind != journal::Call::kName &&
      row.kind != journal::Intent::kName)
    row.gist = entry_text(std::move(gist));
  journal_bytes_ += row.entry.size();
  pending_.changes.journal.push_back(std::move(row));
}

void SessionLog::start(const TurnRequest& request) {
  const TurnSpec spec = request.masked_spec();
  event::Start start{.session_id = session_id_, .intent = spec.intent};
  if (!spec.url.empty()) start.url = spec.url;
  if (!spec.tool.empty()) start.tool = spec.tool;
  add_event(request.turn_id, std::move(start));
}

void SessionLog::call(const std::string& turn_id, journal::Call call) {
  add_event(turn_id, event::ToolCall{call.call_id, call.name, call.input});
  add_entry(turn_id, std::move(call));
}

void SessionLog::result(const std::string& turn_id, journal::Result result) {
  event::ToolResult shown{result.call_id, result.result.is_error, result.result.text()};
  const Json& content = result.result.content;
  const auto is_image = [](const Json& block) { return member(block, "type") == "image"; };
  if (pending_.changes.screenshots.contains(result.call_id) ||
      std::any_of(content.begin(), content.end(), is_image))
    shown.has_screenshot = true;
  add_event(turn_id, std::move(shown));
  add_entry(turn_id, std::move(result));
}

void SessionLog::action_result(const std::string& turn_id, const journal::Result& result,
                               const std::string& script_id) {
  event::ToolResult shown{result.call_id, result.result.is_error, result.result.text(), std::nullopt,
                          script_id};
  if (pending_.changes.screenshots.contains(result.call_id)) shown.has_screenshot = true;
  add_event(turn_id, std::move(shown));
}

void SessionLog::done(const TurnRequest& request, const Outcome& outcome, const TurnProgress& progress,
                      std::optional<Duration> duration) {
  event::Done done{.session_id = session_id_,
                   .status = outcome.status,
                   .text = outcome.text,
                   .output = outcome.output,
                   .files = progress.files,
                   .usage = progress.usage,
                   .question = outcome.question};
  done.usage.cost_usd = round_usd(done.usage.cost_usd);
  if (!progress.model.empty()) done.model = progress.model;
  if (!progress.unpriced_models.empty())
    done.unpriced_models.emplace(progress.unpriced_models.begin(), progress.unpriced_models.end());
  EndedTurn ended{request.turn_id, request.trace_id, outcome.status,
                  std::nullopt,    duration,         done.usage.cost_usd};
  if (outcome.error) {
    done.error = event::Failure{outcome.error->code(), outcome.error->message()};
    ended.error_code = outcome.error->code();
  }
  add_event(request.turn_id, std::move(done));
  pending_.ended_turns.push_back(std::move(ended));
  // A run tells of its own end.
  if (request.webhook && request.webhook->run_id.empty())
    notify(request, "turn." + to_string(outcome.status));
}

void SessionLog::notify(const TurnRequest& request, const std::string& type) {
  if (!request.webhook) return;
  Json data = parse_own_json(pending_.changes.events.back().data);
  data["session_id"] = session_id_;
  if (!request.webhook->run_id.empty()) data["run_id"] = request.webhook->run_id;
  pending_.changes.deliveries.push_back(request.webhook->delivery(request.caller, type, std::move(data)));
}

void SessionLog::audit(AuditEntry entry, const char* kind, std::string message) {
  entry.kind = kind;
  entry.message = std::move(message);
  entry.session_id = session_id_;
  pending_.audit.push_back(std::move(entry));
}

}  // namespace glovebox::gateway

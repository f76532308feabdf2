#pragma once

#include <string>
#include <variant>
#include <vector>

#include "glovebox/protocol/record.hpp"
#include "glovebox/protocol/turn.hpp"
#include "glovebox/protocol/usage.hpp"

// What a caller is told of a turn. Events are released and stored: add members, and rename none.
// /openapi.json describes each from its members and its kMeaning.
namespace glovebox::event {

struct Start {
  static constexpr std::string_view kName = "start";
  static constexpr std::string_view kMeaning = "A turn has begun: an intent, or one call to `tool`";
  std::string session_id;
  std::string intent;
  std::optional<std::string> url;
  std::optional<std::string> tool;
};
GLOVEBOX_RECORD(Start, session_id, intent, url, tool)

struct Queued {
  static constexpr std::string_view kName = "queued";
  static constexpr std::string_view kMeaning =
      "The turn waits for a sandbox, at this place in the queue, from 1";
  std::int64_t position = 0;
};
GLOVEBOX_RECORD(Queued, position)

struct Text {
  static constexpr std::string_view kName = "text";
  static constexpr std::string_view kMeaning = "The next piece of the reply";
  std::string delta;
};
GLOVEBOX_RECORD(Text, delta)

struct Say {
  static constexpr std::string_view kName = "say";
  static constexpr std::string_view kMeaning = "One whole sentence to speak, free of Markdown";
  std::string text;
};
GLOVEBOX_RECORD(Say, text)

struct ToolCall {
  static constexpr std::string_view kName = "tool_call";
  static constexpr std::string_view kMeaning = "A call is logged, and may now run";
  std::string call_id;
  std::string name;
  Json input;
  std::optional<std::string> parent_call_id;  // of the script whose action it is
};
GLOVEBOX_RECORD(ToolCall, call_id, name, input, parent_call_id)

struct ToolResult {
  static constexpr std::string_view kName = "tool_result";
  static constexpr std::string_view kMeaning = "What came of a call";
  std::string call_id;
  bool is_error = false;
  std::string text;
  std::optional<bool> has_screenshot;
  std::optional<std::string> parent_call_id;
};
GLOVEBOX_RECORD(ToolResult, call_id, is_error, text, has_screenshot, parent_call_id)

struct Approval {
  static constexpr std::string_view kName = "approval";
  static constexpr std::string_view kMeaning = "A call waits for a person's yes";
  std::string approval_id;
  std::string call_id;
  std::string summary;
  Timestamp expires_at;
};
GLOVEBOX_RECORD(Approval, approval_id, call_id, summary, expires_at)

struct ApprovalResolved {
  static constexpr std::string_view kName = "approval_resolved";
  static constexpr std::string_view kMeaning = "An approval waits no longer";
  std::string approval_id;
  bool approved = false;
  Verdict reason = Verdict::kDenied;
};
GLOVEBOX_RECORD(ApprovalResolved, approval_id, approved, reason)

struct Question {
  static constexpr std::string_view kName = "question";
  static constexpr std::string_view kMeaning =
      "The turn waits for the user's answer, and its clock stands still";
  std::string question_id;
  std::string call_id;
  std::string text;
  std::vector<std::string> choices;
  Timestamp expires_at;
  std::optional<std::string> secret;
  std::optional<std::string> site;
  std::optional<bool> takeover;
  std::optional<std::string> takeover_url;  // added as the event is sent, and never stored
};
GLOVEBOX_RECORD(Question, question_id, call_id, text, choices, expires_at, secret, site, takeover,
                takeover_url)

struct QuestionResolved {
  static constexpr std::string_view kName = "question_resolved";
  static constexpr std::string_view kMeaning = "A question waits no longer";
  std::string question_id;
  bool answered = false;
  QuestionEnd reason = QuestionEnd::kAnswered;
};
GLOVEBOX_RECORD(QuestionResolved, question_id, answered, reason)

struct Retry {
  static constexpr std::string_view kName = "retry";
  static constexpr std::string_view kMeaning =
      "The model is asked again. Drop the text of the reply that was cut off";
  std::int64_t attempt = 0;
  std::string reason;
};
GLOVEBOX_RECORD(Retry, attempt, reason)

struct Resumed {
  static constexpr std::string_view kName = "resumed";
  static constexpr std::string_view kMeaning = "The turn goes on in a new sandbox";
  std::int64_t attempt = 0;
  std::string reason;
};
GLOVEBOX_RECORD(Resumed, attempt, reason)

struct Takeover {
  static constexpr std::string_view kName = "takeover";
  static constexpr std::string_view kMeaning = "A person has the browser, and the turn's clock stands still";
};
GLOVEBOX_RECORD(Takeover)

struct TakeoverEnded {
  static constexpr std::string_view kName = "takeover_ended";
  static constexpr std::string_view kMeaning = "The agent has the browser again";
  TakeoverEnd reason = TakeoverEnd::kHandedBack;
};
GLOVEBOX_RECORD(TakeoverEnded, reason)

struct Replay {
  static constexpr std::string_view kName = "replay";
  static constexpr std::string_view kMeaning =
      "So many recorded steps ran. `difference` says why no more did";
  std::string recording_id;
  std::int64_t steps = 0;
  Nullable<std::string> difference;
};
GLOVEBOX_RECORD(Replay, recording_id, steps, difference)

struct Failure {
  ErrorCode code = ErrorCode::kInternal;
  std::string message;
};
GLOVEBOX_RECORD(Failure, code, message)

struct Done {
  static constexpr std::string_view kName = "done";
  static constexpr std::string_view kMeaning =
      "A turn's last event, and the body of /run. `model` is the last that answered";
  std::string session_id;
  TurnStatus status = TurnStatus::kFailed;
  std::string text;
  Json output;
  std::vector<std::string> files;
  Nullable<Failure> error;
  Usage usage;
  Nullable<std::string> model;
  std::optional<AskedQuestion> question;
  std::optional<std::vector<std::string>> unpriced_models;  // whose calls are missing from usage.cost_usd
};
GLOVEBOX_RECORD(Done, session_id, status, text, output, files, error, usage, model, question, unpriced_models)

}  // namespace glovebox::event

namespace glovebox {

using Event = std::variant<event::Start, event::Queued, event::Text, event::Say, event::ToolCall,
                           event::ToolResult, event::Approval, event::ApprovalResolved, event::Question,
                           event::QuestionResolved, event::Retry, event::Resumed, event::Takeover,
                           event::TakeoverEnded, event::Replay, event::Done>;
// Those that an agent may report. The gateway makes all others, and all ids.
using AgentEvent = std::variant<event::Text, event::Say, event::Retry, event::Replay>;

std::string_view name_of(const Event& event);
// The event's data as a caller gets it: one line of JSON, with `turn_id`, and with `time` for all but text.
std::string event_data(Event event, const std::string& turn_id, Timestamp time);
// Nothing for a name that this build does not know. Throws an Error if the data does not fit the name.
std::optional<Event> parse_event(std::string_view name, std::string_view data);

// JSON Schemas for OpenAPI's components: "Event" for any message of a stream, and one such as
// "ToolCallEvent" for each event's data.
Json event_schemas();

}  // namespace glovebox

#include "glovebox/protocol/turn.hpp"

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/plain_password.hpp"
#include "record_codec.hpp"

namespace glovebox {

TurnSpec masked(TurnSpec spec, const SecretMask& mask) {
  spec.url = mask.in_text(spec.url);
  spec.arguments = without_plain_password(mask.in_json(std::move(spec.arguments)));
  return spec;
}

void to_json(Json& json, const TurnSpec& spec) {
  json = {{"intent", spec.intent},   {"url", spec.url},
          {"context", spec.context}, {"voice", spec.voice},
          {"direct", spec.direct},   {"max_steps", spec.max_steps},
          {"tool", spec.tool},       {"arguments", spec.arguments}};
  if (!spec.output_schema.is_null()) json["output_schema"] = spec.output_schema;
  if (spec.replay) json["replay"] = true;
  if (spec.screenshots) json["screenshots"] = true;
  if (spec.interactive) json["interactive"] = true;
  if (!spec.data.empty()) json.update({{"marked_intent", spec.marked_intent}, {"data", spec.data}});
  if (spec.follows_failure) json["follows_failure"] = true;
}

void from_json(const Json& json, TurnSpec& spec) {
  spec = {.intent = string_member(json, "intent"),
          .url = string_member(json, "url"),
          .context = string_member(json, "context"),
          .voice = member(json, "voice") == true,
          .direct = member(json, "direct") == true,
          .max_steps = static_cast<int>(integer_member(json, "max_steps")),
          .tool = string_member(json, "tool"),
          .arguments = member(json, "arguments"),
          .output_schema = member(json, "output_schema"),
          .replay = member(json, "replay") == true,
          .screenshots = member(json, "screenshots") == true,
          .interactive = member(json, "interactive") == true,
          .marked_intent = string_member(json, "marked_intent"),
          .follows_failure = member(json, "follows_failure") == true};
  for (const Json& value : member(json, "data")) spec.data.push_back(value.is_string() ? value : "");
}

std::string to_string(Confirm level) {
  return codec::write(level);
}

std::optional<Confirm> read_confirm(const Fields& fields) {
  const auto word = fields.choice("confirm", {"none", "risky", "all"});
  return word ? std::optional(to_confirm(*word)) : std::nullopt;
}

Confirm to_confirm(std::string_view word) {
  if (word == "none") return Confirm::kNone;
  return word == "risky" ? Confirm::kRisky : Confirm::kAll;
}

std::string to_string(Verdict verdict) {
  return codec::write(verdict);
}

std::string to_string(TakeoverEnd reason) {
  return codec::write(reason);
}

std::string to_string(TurnStatus status) {
  return codec::write(status);
}

Outcome Outcome::completed(std::string text) {
  return {.text = std::move(text)};
}

Outcome Outcome::failed(Error error) {
  return {.status = TurnStatus::kFailed, .error = std::move(error)};
}

Outcome Outcome::limit(Error error) {
  return {.status = TurnStatus::kLimit, .error = std::move(error)};
}

Outcome Outcome::cancelled(const std::string& message) {
  return {.status = TurnStatus::kCancelled, .error = Error(ErrorCode::kCancelled, message)};
}

void to_json(Json& json, const Outcome& outcome) {
  json = {{"status", to_string(outcome.status)},
          {"text", outcome.text},
          {"output", outcome.output},
          {"error", nullptr}};
  if (outcome.error) json["error"] = {{"code", outcome.error->code()}, {"message", outcome.error->message()}};
  if (outcome.question) json["question"] = to_stored(*outcome.question);
}

void from_json(const Json& json, Outcome& outcome) {
  outcome = {.status = TurnStatus::kFailed, .text = string_member(json, "text")};
  for (const auto status : {TurnStatus::kCompleted, TurnStatus::kLimit, TurnStatus::kCancelled}) {
    if (member(json, "status") == to_string(status)) outcome.status = status;
  }
  if (outcome.status == TurnStatus::kCompleted) {
    outcome.output = member(json, "output");
    if (json.contains("question")) outcome.question = question_from_stored(json["question"]);
    return;
  }
  const Json& error = member(json, "error");
  outcome.error =
      Error(error_code_named(string_member(error, "code")), clip(string_member(error, "message"), 4000));
}

}  // namespace glovebox

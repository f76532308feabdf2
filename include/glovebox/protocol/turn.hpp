#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/error.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/protocol/intent_pattern.hpp"
#include "glovebox/protocol/question.hpp"
#include "glovebox/protocol/record.hpp"
#include "glovebox/protocol/secret_mask.hpp"

namespace glovebox {

// What an agent is asked to do: an intent, or else one tool call.
struct TurnSpec {
  std::string intent;
  std::string url;
  std::string context;
  bool voice = false;
  bool direct = true;
  int max_steps = 0;
  std::string tool;
  Json arguments;
  Json output_schema;  // null if the caller wants no `output`
  bool replay = false;
  bool screenshots = false;
  bool interactive = false;
  // A task's step has values that are only data. Its meaning is read from `marked_intent`, which has a
  // placeholder for each, and `intent` is for people and models.
  std::string marked_intent;
  std::vector<std::string> data;
  bool follows_failure = false;  // an earlier try may have acted, so the model looks first

  [[nodiscard]] IntentPattern pattern() const {
    return data.empty() ? pattern_of(intent) : pattern_of_marked(marked_intent, data);
  }
};

// As it may be shown and stored.
TurnSpec masked(TurnSpec spec, const SecretMask& mask);

void to_json(Json& json, const TurnSpec& spec);
void from_json(const Json& json, TurnSpec& spec);

// Which actions wait for a person's approval, from fewest to most.
GLOVEBOX_ENUM(Confirm, kNone, kRisky, kAll)

std::string to_string(Confirm level);
// Nothing for an absent field. Throws invalid_request for another word.
std::optional<Confirm> read_confirm(const Fields& fields);
// An unknown word reads as the strictest level.
Confirm to_confirm(std::string_view word);

// How an approval ended. Only kApproved is a yes, so it is not the default. kInterrupted: the sandbox went.
GLOVEBOX_ENUM(Verdict, kDenied, kApproved, kExpired, kTurnEnded, kInterrupted)

std::string to_string(Verdict verdict);

// Why a person no longer has the browser.
GLOVEBOX_ENUM(TakeoverEnd, kHandedBack, kExpired, kBrowserGone, kGatewayStopping, kSuspended)

std::string to_string(TakeoverEnd reason);

GLOVEBOX_ENUM(TurnStatus, kCompleted, kFailed, kLimit, kCancelled)

std::string to_string(TurnStatus status);

// How a turn ended. It has an error unless it completed.
struct Outcome {
  TurnStatus status = TurnStatus::kCompleted;
  std::string text;
  std::optional<Error> error;
  Json output;
  std::optional<AskedQuestion> question;  // with which it completed, in place of a result

  static Outcome completed(std::string text);
  static Outcome failed(Error error);
  static Outcome limit(Error error);
  static Outcome cancelled(const std::string& message);
};

// {"status", "text", "output", "error": null or {"code", "message"}, "question"}. An unknown status reads as
// failed.
void to_json(Json& json, const Outcome& outcome);
void from_json(const Json& json, Outcome& outcome);

}  // namespace glovebox

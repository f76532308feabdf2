#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "glovebox/common/error.hpp"
#include "glovebox/common/json.hpp"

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
};

void to_json(Json& json, const TurnSpec& spec);
void from_json(const Json& json, TurnSpec& spec);

enum class TurnStatus : std::uint8_t { kCompleted, kFailed, kLimit, kCancelled };

std::string to_string(TurnStatus status);

// How a turn ended.
struct Outcome {
  TurnStatus status = TurnStatus::kCompleted;
  std::string text;
  std::optional<Error> error;

  static Outcome completed(std::string text);
  static Outcome failed(Error error);
  static Outcome limit(Error error);
  static Outcome cancelled(const std::string& message);
};

// {"status", "text", "error": null or {"code", "message"}}. An unknown status reads as failed.
void to_json(Json& json, const Outcome& outcome);
void from_json(const Json& json, Outcome& outcome);

}  // namespace glovebox

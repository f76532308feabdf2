#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "glovebox/base/json.hpp"

// What a provider's error means. Providers agree on little but the status, so most of it is read from their
// words. Every error here is the "error" object of the Messages API, into which the dialects translate.
namespace glovebox {

// What a turn can change so that the next call works.
enum class Remedy : std::uint8_t {
  kNone,
  kOtherModel,
  kShorterHistory,
  kNoThinking,
  kNoPictures,
  kFreshHistory,
  kNoEffort,
};

struct Diagnosis {
  ErrorCode code = ErrorCode::kModelRejected;
  std::string_view cure;  // what a person can do, in whole sentences
  Remedy remedy = Remedy::kNone;

  [[nodiscard]] bool may_pass() const { return code == ErrorCode::kModelUnavailable; }
};

Diagnosis diagnose(int status, const Json& error);

// The "error" of a response's body, or else one whose message is the body.
Json error_in_body(const std::string& body);
// Its type and its words, quoted, and the provider's id of the request unless that is empty.
std::string describe_provider_error(const Json& error, std::string_view request_id);

// An error in a stream has a type and no status. One that has no counterpart is an api_error, or a 500.
std::string_view error_type_of(int status);
int status_of_error(const Json& error);

// Whether the text holds one of the phrases, which are in lower case, in any letter case.
bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases);

}  // namespace glovebox

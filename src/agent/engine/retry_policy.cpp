#include "glovebox/agent/engine/retry_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

// If the provider asks for a longer wait, the caller gets the error instead.
constexpr double kLongestWaitSeconds = 60;

std::optional<double> requested_wait_s(const net::Headers& headers) {
  if (const auto milliseconds = parse_amount(headers.get("retry-after-ms"))) return *milliseconds / 1000;
  const std::string value = headers.get("retry-after");
  if (const auto amount = parse_amount(value)) return amount;
  std::tm date{};
  if (::strptime(value.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return std::max(0.0, std::difftime(::timegm(&date), std::time(nullptr)));
}

Json error_in(const std::string& body) {
  try {
    const Json error = member(parse_json(body), "error");
    return error.is_object() ? error : Json{{"message", body}};
  } catch (const Error&) {
    return {{"message", body}};
  }
}

bool says_too_long(const Json& error) {
  const std::string message = string_member(error, "message");
  return message.find("prompt is too long") != std::string::npos ||
         message.find("context size") != std::string::npos;
}

std::string describe(const Json& error) {
  return fmt::format("{} {}", clip(string_member(error, "type"), 64),
                     quote(string_member(error, "message"), 600));
}

}  // namespace

ModelFailure failure_from_response(const net::HttpHead& head, const std::string& body) {
  const Json error = error_in(body);
  const int status = head.status;
  const bool transient = status == 408 || status == 409 || status == 429 || status >= 500;
  if (const auto code = head.headers.find(door::kErrorCodeHeader)) {
    return {Error(error_code_named(*code), string_member(error, "message")), transient};
  }

  const std::string said =
      fmt::format("The model's provider answered {}: {}.", status, trim(describe(error)));
  ModelFailure failure{
      Error(ErrorCode::kModelRejected, said + " Check the model's name and the provider's url."), transient};
  if (member(member(error, "details"), "error_code") == "enforced_spend_limit_reached" || status == 402) {
    failure = {Error(ErrorCode::kModelUnauthorized, said + " Check the account's billing and spend limit.")};
  } else if (status == 401 || status == 403) {
    failure.error =
        Error(ErrorCode::kModelUnauthorized, said + " Check the provider's key in the gateway's secrets.");
  } else if (transient) {
    failure.error = Error(ErrorCode::kModelUnavailable, said + " Try again later.");
  } else if (status == 413 || says_too_long(error)) {
    failure.error = Error(ErrorCode::kContextFull, said);
  }
  if (const auto advice = head.headers.find("x-should-retry")) failure.retryable = *advice == "true";
  if (const auto wait_s = requested_wait_s(head.headers); wait_s && *wait_s <= kLongestWaitSeconds) {
    failure.retry_after = seconds(*wait_s);
  } else if (wait_s) {
    failure = {Error(failure.error.code(), fmt::format("{} It asks for a wait of {:.0f} s.", said, *wait_s))};
  }
  return failure;
}

ModelFailure failure_from_error_event(const Json& error) {
  const std::string cause = "The model's stream ended with " + describe(error);
  if (says_too_long(error)) return {Error(ErrorCode::kContextFull, cause + ".")};
  if (member(error, "type") == "invalid_request_error")
    return {Error(ErrorCode::kModelRejected, cause + ".")};
  return transient_failure(cause);
}

ModelFailure transient_failure(const std::string& cause) {
  return {Error(ErrorCode::kModelUnavailable, cause + ". Try again later."), true};
}

Duration retry_delay(const ModelFailure& failure, int attempt, double jitter) {
  const double backoff_s = std::min(0.5 * std::pow(2.0, attempt - 1), 8.0);
  return failure.retry_after.value_or(seconds(backoff_s * (1 - 0.25 * jitter)));
}

}  // namespace glovebox::agent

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

ModelFailure diagnosed(int status, const Json& error, const std::string& said) {
  const Diagnosis diagnosis = diagnose(status, error);
  return {Error(diagnosis.code, std::string(trim(said + " " + std::string(diagnosis.cure)))),
          diagnosis.may_pass(), diagnosis.remedy};
}

}  // namespace

ModelFailure failure_from_response(const net::HttpHead& head, const std::string& body) {
  const Json error = error_in_body(body);
  if (const auto code = head.headers.find(door::kErrorCodeHeader)) {
    ModelFailure own{Error(error_code_named(*code), string_member(error, "message")),
                     diagnose(head.status, {}).may_pass()};
    if (own.error.code() == ErrorCode::kModelUnavailable) own.remedy = Remedy::kOtherModel;
    if (own.error.code() == ErrorCode::kContextFull) own.remedy = Remedy::kShorterHistory;
    return own;
  }
  const std::string said =
      fmt::format("The model's provider answered {}: {}.", head.status,
                  describe_provider_error(error, head.headers.get(door::kRequestIdHeader)));
  ModelFailure failure = diagnosed(head.status, error, said);
  if (const auto advice = head.headers.find("x-should-retry")) failure.retryable = *advice == "true";
  if (const auto wait_s = requested_wait_s(head.headers); wait_s && *wait_s <= kLongestWaitSeconds) {
    failure.retry_after = seconds(*wait_s);
  } else if (wait_s && failure.retryable) {
    failure = {Error(failure.error.code(), fmt::format("{} It asks for a wait of {:.0f} s.", said, *wait_s)),
               false, failure.remedy};
  }
  return failure;
}

ModelFailure failure_from_error_event(const net::HttpHead& head, const Json& error) {
  return diagnosed(status_of_error(error), error,
                   fmt::format("The model's stream ended with {}.",
                               describe_provider_error(error, head.headers.get(door::kRequestIdHeader))));
}

ModelFailure transient_failure(const std::string& cause) {
  return {Error(ErrorCode::kModelUnavailable, cause + ". Try again later."), true, Remedy::kOtherModel};
}

Duration retry_delay(const ModelFailure& failure, int attempt, double jitter) {
  const double backoff_s = std::min(0.5 * std::pow(2.0, attempt - 1), 8.0);
  return failure.retry_after.value_or(seconds(backoff_s * (1 - 0.25 * jitter)));
}

}  // namespace glovebox::agent

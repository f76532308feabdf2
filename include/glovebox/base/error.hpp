#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace glovebox {

// Every kind of failure. The names are released, and are stored in events: add codes, and rename none.
enum class ErrorCode : std::uint8_t {
  // Why a request is refused. docs/api.md lists this group and the next.
  kInvalidRequest,
  kUnauthenticated,
  kNotGranted,
  kNotFound,
  kMethodNotAllowed,
  kTimeout,
  kConflict,
  kTooLarge,
  kRateLimited,
  kQuotaExceeded,
  kInternal,
  kNoCapacity,
  kSandboxUnavailable,
  kStorageFailed,
  kSessionMoved,
  // Why a turn did not complete.
  kTaskFailed,
  kStepFailed,
  kNavigationFailed,
  kRepeatedFailure,
  kNoProgress,
  kInvalidOutput,
  kEngineUnavailable,
  kNoModelKey,
  kModelUnavailable,
  kModelUnauthorized,
  kModelRejected,
  kModelRefused,
  kSandboxLost,
  kBrowserDisconnected,
  kTabNotShared,
  kBrowserBusy,
  kGatewayStopped,
  kMaxSteps,
  kMaxTokens,
  kMaxCostUsd,
  kContextFull,
  kCancelled,
  kKeyRevoked,
  // Why a browser did not do what a tool asked. kPageChanged: its document is gone, or about to go.
  kRefused,
  kDialogOpen,
  kPageChanged,
  kPageHung,
  kPageCrashed,
  kBrowserLost,
  kStillLoading,
  kScriptFailed,
  kNoWorkspace,
  kNotDebuggable,
  kDevtoolsRefused,
  // Faults of a file or a connection, of the settings, and of a sandbox that breaks the door's rules.
  kIoError,
  kInvalidConfig,
  kProtocol,
};

// As the API spells it, such as "not_found".
std::string_view name_of(ErrorCode code);
// For a code that a peer sent. One that this build does not know reads as kInternal.
ErrorCode error_code_named(std::string_view name);

// A failure fit to show to a caller: its message names the cause and the cure, and holds no secret.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, double retry_after_s = 0)
      : std::runtime_error(message), code_(code), retry_after_s_(retry_after_s) {}

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] std::string_view code_name() const { return name_of(code_); }
  [[nodiscard]] std::string message() const { return what(); }
  // When it is worth trying again, or 0 if that is not known.
  [[nodiscard]] double retry_after_s() const { return retry_after_s_; }

 private:
  ErrorCode code_;
  double retry_after_s_;
};

inline Error invalid_request(const std::string& message) {
  return {ErrorCode::kInvalidRequest, message};
}

// "<action>: <errno as text>", with the code kIoError.
Error errno_error(std::string_view action);

}  // namespace glovebox

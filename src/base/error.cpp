#include "glovebox/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace glovebox {

std::string_view name_of(ErrorCode code) {
  // clang-format off
  switch (code) {
    case ErrorCode::kInvalidRequest: return "invalid_request";
    case ErrorCode::kUnauthenticated: return "unauthenticated";
    case ErrorCode::kNotGranted: return "not_granted";
    case ErrorCode::kNotFound: return "not_found";
    case ErrorCode::kMethodNotAllowed: return "method_not_allowed";
    case ErrorCode::kTimeout: return "timeout";
    case ErrorCode::kConflict: return "conflict";
    case ErrorCode::kTooLarge: return "too_large";
    case ErrorCode::kRateLimited: return "rate_limited";
    case ErrorCode::kQuotaExceeded: return "quota_exceeded";
    case ErrorCode::kInternal: return "internal";
    case ErrorCode::kNoCapacity: return "no_capacity";
    case ErrorCode::kSandboxUnavailable: return "sandbox_unavailable";
    case ErrorCode::kStorageFailed: return "storage_failed";
    case ErrorCode::kSessionMoved: return "session_moved";
    case ErrorCode::kTaskFailed: return "task_failed";
    case ErrorCode::kStepFailed: return "step_failed";
    case ErrorCode::kNavigationFailed: return "navigation_failed";
    case ErrorCode::kRepeatedFailure: return "repeated_failure";
    case ErrorCode::kNoProgress: return "no_progress";
    case ErrorCode::kInvalidOutput: return "invalid_output";
    case ErrorCode::kEngineUnavailable: return "engine_unavailable";
    case ErrorCode::kNoModelKey: return "no_model_key";
    case ErrorCode::kModelUnavailable: return "model_unavailable";
    case ErrorCode::kModelUnauthorized: return "model_unauthorized";
    case ErrorCode::kModelRejected: return "model_rejected";
    case ErrorCode::kModelRefused: return "model_refused";
    case ErrorCode::kSandboxLost: return "sandbox_lost";
    case ErrorCode::kBrowserDisconnected: return "browser_disconnected";
    case ErrorCode::kTabNotShared: return "tab_not_shared";
    case ErrorCode::kBrowserBusy: return "browser_busy";
    case ErrorCode::kGatewayStopped: return "gateway_stopped";
    case ErrorCode::kMaxSteps: return "max_steps";
    case ErrorCode::kMaxTokens: return "max_tokens";
    case ErrorCode::kMaxCostUsd: return "max_cost_usd";
    case ErrorCode::kContextFull: return "context_full";
    case ErrorCode::kCancelled: return "cancelled";
    case ErrorCode::kKeyRevoked: return "key_revoked";
    case ErrorCode::kRefused: return "refused";
    case ErrorCode::kDialogOpen: return "dialog_open";
    case ErrorCode::kPageChanged: return "page_changed";
    case ErrorCode::kPageHung: return "page_hung";
    case ErrorCode::kPageCrashed: return "page_crashed";
    case ErrorCode::kBrowserLost: return "browser_lost";
    case ErrorCode::kStillLoading: return "still_loading";
    case ErrorCode::kScriptFailed: return "script_failed";
    case ErrorCode::kNoWorkspace: return "no_workspace";
    case ErrorCode::kNotDebuggable: return "not_debuggable";
    case ErrorCode::kDevtoolsRefused: return "devtools_refused";
    case ErrorCode::kIoError: return "io_error";
    case ErrorCode::kInvalidConfig: return "invalid_config";
    case ErrorCode::kProtocol: return "protocol";
  }
  // clang-format on
  return {};
}

ErrorCode error_code_named(std::string_view name) {
  for (std::uint8_t number = 0; !name_of(ErrorCode{number}).empty(); ++number) {
    if (name_of(ErrorCode{number}) == name) return ErrorCode{number};
  }
  return ErrorCode::kInternal;
}

Error errno_error(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return {ErrorCode::kIoError, std::string(action) + ": " + cause};
}

}  // namespace glovebox

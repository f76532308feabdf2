#pragma once

#include <map>
#include <string>

#include "glovebox/base/time.hpp"

// Every metric. Like the log they belong to the process, but only the loop's thread may use them.
namespace glovebox::gateway::metrics {

// Callers choose some values, such as a model's name. Past this many for a label, the rest are "other".
inline constexpr std::size_t kMostValuesOfLabel = 100;

using Labels = std::map<std::string, std::string>;

// A total that only rises. Like the two below, it is registered at its first use.
struct Counter {
  const char* name;
  const char* help;

  void add(Labels labels = {}, double amount = 1) const;
};

// The latest value that was set.
struct Gauge {
  const char* name;
  const char* help;

  void set(double value, Labels labels = {}) const;
};

// A histogram of durations, in seconds.
struct Timing {
  const char* name;
  const char* help;

  void observe(Duration duration, Labels labels = {}) const;
};

inline constexpr Counter kRequests{"glovebox_http_requests_total", "Requests that have ended."};
inline constexpr Timing kRequestTime{"glovebox_http_request_duration_seconds",
                                     "From a request's head to the end of its answer or stream."};
inline constexpr Counter kTurns{"glovebox_turns_total", "Turns that have ended."};
inline constexpr Counter kTurnErrors{"glovebox_turn_errors_total", "Turns that did not complete."};
inline constexpr Timing kTurnTime{"glovebox_turn_duration_seconds", "From a turn's start to its end."};
inline constexpr Counter kToolCalls{"glovebox_tool_calls_total", "Tool calls that gave a result."};
inline constexpr Timing kToolTime{"glovebox_tool_duration_seconds",
                                  "From a call, or its approval, to its result."};
inline constexpr Counter kModelCalls{
    "glovebox_model_calls_total",
    "Model calls, by their status or their stream's error, or 0 for no answer."};
inline constexpr Timing kModelWait{"glovebox_model_first_byte_seconds",
                                   "From a model call to the start of its reply."};
inline constexpr Timing kModelTime{"glovebox_model_duration_seconds",
                                   "From a model call to the end of its reply."};
inline constexpr Counter kTokens{"glovebox_model_tokens_total", "Tokens that providers reported."};
inline constexpr Counter kCost{"glovebox_model_cost_usd_total", "What those tokens cost."};
inline constexpr Counter kUnpricedTokens{"glovebox_model_unpriced_tokens_total",
                                         "Tokens of models with no price, which the cost leaves out."};
inline constexpr Counter kLimitsHit{"glovebox_limits_hit_total", "Requests and turns that a limit stopped."};
inline constexpr Counter kSecurityEvents{"glovebox_security_events_total",
                                         "Events of the audit trail, with those that it skipped."};
inline constexpr Gauge kSandboxes{"glovebox_sandboxes", "Sandboxes, by kind and state."};
inline constexpr Gauge kMostSandboxes{"glovebox_sandboxes_max", "The most that a pool may have."};
inline constexpr Gauge kSandboxQueue{"glovebox_sandbox_queue", "Sessions that wait for a sandbox."};
inline constexpr Timing kSandboxStartTime{"glovebox_sandbox_start_duration_seconds",
                                          "From asking for a new sandbox to its being ready."};
inline constexpr Counter kSandboxFailures{"glovebox_sandbox_failures_total",
                                          "Sandboxes that did not start, or were lost in a session."};
inline constexpr Timing kLoopLag{"glovebox_event_loop_lag_seconds", "How late the event loop ran a timer."};
inline constexpr Gauge kStoreQueue{"glovebox_store_queue", "Reads and writes that wait for the database."};
inline constexpr Counter kDroppedWrites{"glovebox_store_dropped_writes_total",
                                        "Audit entries and other records lost while the database was away."};
inline constexpr Gauge kFreeDisk{"glovebox_disk_free_bytes", "The room on the data folder's disk."};
inline constexpr Counter kPreemptions{"glovebox_sandbox_preemptions_total",
                                      "Sandboxes taken from a running turn, for a caller who had too few."};
inline constexpr Gauge kReplicas{"glovebox_replicas",
                                 "The gateways that share the database, as this one sees them."};
inline constexpr Gauge kReady{"glovebox_ready", "1 while /readyz answers 200."};
inline constexpr Gauge kReloadWorked{"glovebox_last_reload_successful", "0 after a SIGHUP that was refused."};
inline constexpr Gauge kCertificateExpiry{"glovebox_certificate_expiry_timestamp_seconds",
                                          "When the gateway's own TLS certificate expires."};

// Gives the counters that alerts read a first value, as Prometheus sees no rise without one.
void start();

// All of them, and the process's own, in Prometheus's text format.
std::string exposition();

}  // namespace glovebox::gateway::metrics

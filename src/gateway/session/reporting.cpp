#include "reporting.hpp"

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {

void report_endings(const std::string& session_id, const Effects& effects) {
  for (const EndedCall& call : effects.ended_calls) {
    const std::string tool = tool_has(call.tool, &ToolSpec::is_public) ? call.tool : "other";
    metrics::kToolCalls.add({{"tool", tool}, {"outcome", call.is_error ? "error" : "ok"}});
    metrics::kToolTime.observe(call.duration, {{"tool", tool}});
  }
  for (const EndedTurn& turn : effects.ended_turns) {
    metrics::kTurns.add({{"status", to_string(turn.status)}});
    if (turn.duration) metrics::kTurnTime.observe(*turn.duration);
    const std::string code(turn.error_code ? name_of(*turn.error_code) : "");
    if (turn.error_code) metrics::kTurnErrors.add({{"code", code}});
    if (turn.status == TurnStatus::kLimit || turn.error_code == ErrorCode::kNoCapacity)
      metrics::kLimitsHit.add({{"code", code}});
    log_event(spdlog::level::info, "turn ended",
              {{"session_id", session_id},
               {"turn_id", turn.turn_id},
               {"status", to_string(turn.status)},
               {"error", code},
               {"duration_s", logged_seconds(turn.duration.value_or(Duration()))},
               {"cost_usd", turn.cost_usd},
               {"trace_id", turn.trace_id}});
  }
}

}  // namespace glovebox::gateway

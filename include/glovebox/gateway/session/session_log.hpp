#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/session/turn_request.hpp"
#include "glovebox/gateway/store/recording_store.hpp"
#include "glovebox/protocol/event.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::gateway {

// What a turn has used and saved so far.
struct TurnProgress {
  Usage usage;
  std::vector<std::string> files;
  std::string model;  // the last that answered
  std::set<std::string> unpriced_models;
};

void to_json(Json& json, const TurnProgress& progress);
void from_json(const Json& json, TurnProgress& progress);

// A turn that has its `done`, for the operator's log and the metrics.
struct EndedTurn {
  std::string turn_id;
  std::string trace_id;
  TurnStatus status = TurnStatus::kCompleted;
  std::optional<ErrorCode> error_code;
  std::optional<Duration> duration;  // none if it never started
  double cost_usd = 0;
};

// A call that its agent answered, for the metrics.
struct EndedCall {
  std::string tool;
  bool is_error = false;
  Duration duration{};
};

// What a session has decided since its last commit. The changes must be committed before anything else here
// is shown, sent or recorded.
struct Effects {
  Changes changes;
  std::vector<std::string> to_agent;
  std::vector<AuditEntry> audit;
  std::vector<NewRecording> recordings;
  std::vector<EndedTurn> ended_turns;
  std::vector<EndedCall> ended_calls;
};

// Gathers a session's effects for the next commit. Event ids rise by one, with no gap, and a call or a result
// goes into the journal and the events together.
class SessionLog {
 public:
  explicit SessionLog(const SessionHead& head)
      : session_id_(head.record.session_id),
        last_event_id_(head.last_event_id),
        journal_bytes_(head.journal_bytes) {}

  void add_event(const std::string& turn_id, Event event);
  void add_entry(const std::string& turn_id, JournalEntry entry);

  void start(const TurnRequest& request);
  void call(const std::string& turn_id, journal::Call call);
  void result(const std::string& turn_id, journal::Result result);
  // A script's action is only in the events.
  void action_result(const std::string& turn_id, const journal::Result& result, const std::string& script_id);
  void done(const TurnRequest& request, const Outcome& outcome, const TurnProgress& progress = {},
            std::optional<Duration> duration = {});
  // Queues the last event for the request's webhook, if it has one.
  void notify(const TurnRequest& request, const std::string& type);
  // `entry` says who it was.
  void audit(AuditEntry entry, const char* kind, std::string message);

  // The size of the whole journal, with what is pending.
  [[nodiscard]] std::size_t journal_bytes() const { return journal_bytes_; }

  [[nodiscard]] const std::string& session_id() const { return session_id_; }
  [[nodiscard]] std::int64_t last_event_id() const { return last_event_id_; }
  [[nodiscard]] const Effects& pending() const { return pending_; }
  Effects& pending() { return pending_; }

 private:
  std::string session_id_;
  std::int64_t last_event_id_;
  std::size_t journal_bytes_;
  Effects pending_;
};

}  // namespace glovebox::gateway

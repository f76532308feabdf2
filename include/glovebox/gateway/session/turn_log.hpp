#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/store/usage_store.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::gateway {

// What a turn has used and saved so far.
struct TurnProgress {
  Usage usage;
  std::vector<std::string> files;
  std::string model;  // the last that answered
};

void to_json(Json& json, const TurnProgress& progress);
void from_json(const Json& json, TurnProgress& progress);

// Gives a session's events their ids and their form, and gathers them with its journal for the next commit.
class TurnLog {
 public:
  TurnLog(std::string session_id, std::int64_t last_event_id)
      : session_id_(std::move(session_id)), last_event_id_(last_event_id) {}

  void start(const std::string& turn_id, const TurnSpec& spec);
  void event(const std::string& turn_id, std::string name, Json data);
  void call(const std::string& turn_id, const std::string& call_id, const std::string& name,
            const Json& input);
  void result(const std::string& turn_id, const std::string& call_id, const mcp::ToolResult& result,
              std::string_view cut_off = {});
  // The result of a call that passed the gate and was never answered.
  void unknown_result(const std::string& turn_id, const std::string& call_id);
  // The same, for one that was still waiting for its approval.
  void unapproved_result(const std::string& turn_id, const std::string& call_id);
  void done(const std::string& turn_id, const Outcome& outcome, const TurnProgress& progress);
  void entry(const std::string& turn_id, const Json& entry);

  [[nodiscard]] const std::string& session_id() const { return session_id_; }
  [[nodiscard]] std::int64_t last_event_id() const { return last_event_id_; }
  [[nodiscard]] const Changes& changes() const { return changes_; }
  Changes& changes() { return changes_; }

 private:
  std::string session_id_;
  std::int64_t last_event_id_;
  Changes changes_;
};

}  // namespace glovebox::gateway

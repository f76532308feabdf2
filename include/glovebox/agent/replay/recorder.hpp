#pragma once

#include "glovebox/agent/engine/turn_context.hpp"
#include "glovebox/agent/replay/fingerprint.hpp"

namespace glovebox::agent {

// Notes a turn's actions, up to the first that could not be repeated safely. It never fails the turn.
class Recorder final : public CallWatcher {
 public:
  Recorder(TurnContext& turn, PageInspector& inspector) : turn_(turn), inspector_(inspector) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override { turn_.set_watcher(nullptr); }

  Task<> start();
  [[nodiscard]] const std::string& start_url() const { return start_url_; }
  // The script to store, or null if there is nothing to replay.
  Task<Json> finish();

 private:
  struct Pending {
    ScriptStep step;
    PageSummary page;
    FilledFields filled;
    std::string python;          // a script as the model wrote it
    std::string obstacle;        // why it cannot be recorded
    bool has_no_target = false;  // none was found, so a failed call did nothing and is left out
  };

  Task<> before_call(std::string name, Json input) override;
  void after_call(const mcp::ToolResult& result) override;
  void script_acts(const std::string& name, const Json& input) override;

  Task<> note_target(Pending& pending, std::string place);
  void check_written_out(Pending& pending, const std::string& argument, const Json& value);
  void parameterize_input(Pending& pending);
  std::string parameterize_value(Pending& pending, const std::string& value, bool is_choice);
  std::string parameterize_address(Pending& pending, const std::string& url);
  [[nodiscard]] std::vector<std::size_t> pinned() const;

  TurnContext& turn_;
  PageInspector& inspector_;
  IntentParameters parameters_{{}, ""};
  bool has_earlier_turns_ = false;  // from which the model may have taken a value
  std::string start_url_;
  Script script_;
  std::optional<Pending> pending_;
  std::optional<PageSummary> last_page_;
  FilledFields filled_;
  std::set<std::string> words_seen_;
  bool pins_all_ = false;
};

}  // namespace glovebox::agent

#pragma once

#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

// What a restart lost, and who has been told. A model is told before it plans, and any other caller by a
// result or an outcome. What is untold is part of the saved state, so it outlasts another restart.
class LossNotices final : public Notices {
 public:
  explicit LossNotices(Browser& browser) : browser_(browser) {}

  void add(Loss loss);
  // Of something that a restart would lose.
  void warn(std::string text);
  // For a caller of single tools, who is owed this even if nothing is known to be lost.
  void note_restart(std::string note) { restart_note_ = std::move(note); }
  void load(const Json& untold);
  Json untold();

  // For a model's next message.
  std::string take_briefing();
  // For the outcome of an intent that no model has answered for. Empty if there is nothing to tell.
  std::string take_untold();

  std::string why_held_back(const std::string& tool, bool is_models_call) override;
  void add_to(mcp::ToolResult& result, bool is_models_call, const SecretMask& mask) override;
  void note_delivered() override;

 private:
  struct Entry {
    Loss loss;
    bool is_warning = false;
    bool is_told = false;
    bool is_briefed = false;
    bool is_on_its_way = false;
  };

  void review();
  std::string text_of(bool Entry::* already) const;

  Browser& browser_;
  std::vector<Entry> entries_;
  std::string restart_note_;
};

}  // namespace glovebox::agent

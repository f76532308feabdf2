#pragma once

#include "agent/browser/toolbox/script_client.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::agent {

// The list of a select that a person has opened. Chromium draws it outside the picture, but gives it keys.
class OpenSelect {
 public:
  OpenSelect(Page& page, ScriptClient& script) : page_(page), script_(script) {}

  [[nodiscard]] std::optional<door::from_agent::Select> describe() const;
  // After input that may have opened or closed one.
  Task<> look();
  Task<> choose(std::int64_t index);
  Task<> close();

 private:
  Task<> press(std::vector<std::string> keys);

  Page& page_;
  ScriptClient& script_;
  std::optional<door::from_agent::Select> select_;
  std::string url_;  // of its page
};

}  // namespace glovebox::agent

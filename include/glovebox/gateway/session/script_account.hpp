#pragma once

#include <deque>
#include <map>
#include <string>

#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

// What a script has done, as the gate saw it. Its size is bounded, whatever the number of actions.
class ScriptAccount {
 public:
  static constexpr int kMaxActions = 2000;

  void begin(const std::string& tool, const Json& input);
  void end(const mcp::ToolResult& result);

  [[nodiscard]] int actions() const { return actions_; }
  // For a script that ran to its end: the counts, and the actions themselves only if they are few or failed.
  [[nodiscard]] std::string brief() const;
  // For one that did not: the counts, and its last actions with their arguments.
  [[nodiscard]] std::string full() const;

  [[nodiscard]] Json to_stored() const;
  static ScriptAccount from_stored(const Json& stored);

 private:
  struct Entry {
    std::string call;
    std::string outcome;  // empty while it runs
    bool failed = false;
  };

  [[nodiscard]] std::string counts() const;

  int actions_ = 0;
  int failures_ = 0;
  std::map<std::string, int> by_tool_;
  std::deque<Entry> last_;
};

}  // namespace glovebox::gateway

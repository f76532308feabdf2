#pragma once

#include <set>
#include <string>

#include "glovebox/protocol/mcp.hpp"

namespace glovebox::agent {

// Notices a model that goes in circles: reply after reply whose calls it has all made before in this turn,
// with the same results. A reply that waits is not counted, as a slow job is watched in just that way.
class Circles {
 public:
  static constexpr int kRepliesToWarn = 3;
  static constexpr int kRepliesToStop = 8;

  void begin_reply();
  // Returns a warning for the model, or nothing.
  std::string note_call(const std::string& tool, const Json& input, const mcp::ToolResult& result);
  // With the reply under way.
  [[nodiscard]] int stale_replies() const;

 private:
  enum class Reply : std::uint8_t { kEmpty, kStale, kWaits, kNew };

  std::set<std::string> seen_;
  int stale_before_ = 0;
  Reply reply_ = Reply::kEmpty;
};

}  // namespace glovebox::agent

#pragma once

#include "call.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

// One POST to /mcp. Its answer is JSON, unless something must be said first, which makes it a stream.
struct McpCall {
  [[nodiscard]] bool can_stream() const;
  // Does nothing for a client that takes no stream. A peer that has gone is no error.
  Task<> send_early(std::string sse);
  Task<> send_message(const Json& message) { return send_early("data: " + to_text(message) + "\n\n"); }

  Call& call;
  McpClient client;
  Json message;  // the request that is being served
  bool is_streaming = false;
  bool is_broken = false;
};

// The tools that the caller's grants allow. Each call is a turn of a session.
mcp::Server tools_for(McpCall& mcp_call);

// Passes on a client's answer to the elicitation of an approval.
Task<> take_elicited(Call& call, std::string approval_id, Json result);

}  // namespace glovebox::gateway

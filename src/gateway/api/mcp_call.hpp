#pragma once

#include <map>

#include "glovebox/gateway/api/takeover_links.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/mcp_client_store.hpp"
#include "glovebox/gateway/tasks/tasks.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {

// What all requests to /mcp share. It outlives each of them.
struct McpEndpoint {
  const Config& config;
  const Sealer& sealer;
  Sessions& sessions;
  SessionStore& store;
  McpClientStore& clients;
  const TakeoverLinks& links;
  Tasks& tasks;
  // The requests under way, by Mcp-Session-Id and request id, so that a client can cancel one.
  std::multimap<std::string, std::stop_source> running;
};

// One POST to /mcp. Its answer is JSON, or a stream once something has been sent ahead of the result.
struct McpCall {
  [[nodiscard]] bool can_stream() const;
  // Does nothing for a client that takes no stream. A peer that has gone is no error.
  Task<> send_early(std::string sse);
  Task<> send_message(const Json& message) { return send_early("data: " + to_text(message) + "\n\n"); }

  Call& call;
  McpEndpoint& endpoint;
  McpClient client;
  Json message;  // the request that is being served
  bool is_streaming = false;
  bool is_broken = false;
};

inline constexpr auto kMcpHeartbeat = std::chrono::seconds(15);
// For the tools that return while their work goes on. Most clients give a tool 60 s.
inline constexpr double kUsualMcpWaitSeconds = 50;

// The tools that the caller's grants allow, and its saved tasks if the request can concern them.
Task<mcp::Server> tools_for(McpCall& mcp_call);
Task<> add_task_tools(McpCall& mcp_call, mcp::Server& server);
Task<mcp::ToolResult> wait_for_run(McpCall& mcp_call, RunRecord run, double wait_s, std::stop_token stop);
// Takes the argument "idempotency_key" out. Without it, the header Idempotency-Key counts.
std::optional<Idempotency> take_idempotency(const McpCall& mcp_call, const std::string& tool,
                                            Json& arguments);
Json idempotency_key_schema();

// A request to the client's user, for an approval or a question.
struct Elicitation {
  std::string id;  // the approval's or the question's
  Json request;
};

// Nothing for another event, or one that this client cannot put to its user.
std::optional<Elicitation> elicitation_for(const McpCall& mcp_call, const Event& event);
// The id of the elicitation that an event makes needless, or an empty text.
std::string elicitation_ended_by(const Event& event);
// Passes on a client's answer.
Task<> take_elicited(McpCall& mcp_call, std::string id, Json result);

}  // namespace glovebox::gateway

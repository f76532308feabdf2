#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "mcp_call.hpp"

// MCP's Streamable HTTP transport. mcp::Server has the protocol itself.

namespace glovebox::gateway {
namespace {

constexpr std::string_view kMcpSessionHeader = "Mcp-Session-Id";
constexpr std::string_view kMcpRevisionHeader = "MCP-Protocol-Version";
constexpr std::size_t kMaxBatch = 32;

Json mcp_error(int code, const std::string& message, const Json& request = {}) {
  return mcp::rpc_error(member(request, "id"), code, message);
}

std::string decoded_header(const net::Headers& headers, std::string_view name) {
  constexpr std::string_view kStart = "=?base64?";
  const std::string value = headers.get(name);
  return value.starts_with(kStart) && value.ends_with("?=") ? from_base64(value.substr(kStart.size()))
                                                            : value;
}

// A proxy may route by the headers, so they must say what the body does.
std::optional<Json> refuse_stateless_headers(const net::Headers& headers, const Json& message) {
  const Json& params = member(message, "params");
  if (!mcp::is_stateless(message))
    return mcp_error(mcp::kInvalidParams, fmt::format("params._meta needs {}.", mcp::kRevisionKey), message);
  std::map<std::string_view, std::string> wanted = {
      {kMcpRevisionHeader, string_member(member(params, "_meta"), mcp::kRevisionKey)},
      {"Mcp-Method", string_member(message, "method")}};
  if (member(message, "method") == "tools/call") wanted["Mcp-Name"] = string_member(params, "name");
  for (const auto& [name, value] : wanted) {
    if (decoded_header(headers, name) != value)
      return mcp_error(mcp::kHeaderMismatch,
                       fmt::format("The header {} must be {}, as in the body.", name, quote(value)), message);
  }
  return std::nullopt;
}

bool offers_forms(const Json& capabilities) {
  const Json& elicitation = member(capabilities, "elicitation");
  return elicitation.is_object() && (elicitation.contains("form") || !elicitation.contains("url"));
}

Task<> finish_mcp(McpCall& mcp_call, int status, Json answer) {
  if (!mcp_call.is_streaming) {
    co_await mcp_call.call.reply(status, std::move(answer));
    co_return;
  }
  co_await mcp_call.send_message(answer);
  if (!mcp_call.is_broken) co_await mcp_call.call.exchange.end_stream();
}

Task<> accept_silently(Call& call) {
  return call.exchange.respond({.status = 202});
}

Task<std::optional<Json>> serve_message(McpCall& mcp_call, std::stop_token stop) {
  const mcp::Server server = co_await tools_for(mcp_call);
  auto answer = co_await server.handle(mcp_call.message, std::move(stop));
  if (answer && answer->contains("result") && !mcp_call.call.session_id.empty())
    (*answer)["result"]["_meta"]["glovebox/session_id"] = mcp_call.call.session_id;
  co_return answer;
}

Task<> serve_stateless(Call& call, McpEndpoint& endpoint, Json message) {
  if (message.is_object() && !message.contains("id")) {
    co_await accept_silently(call);
    co_return;
  }
  McpCall mcp_call{
      call, endpoint, {call.caller.id(), "stateless " + call.query["browser"]}, std::move(message)};
  const Json& meta = member(member(mcp_call.message, "params"), "_meta");
  mcp_call.client.can_elicit = offers_forms(member(meta, mcp::kCapabilitiesKey));
  std::optional<Json> answer = refuse_stateless_headers(call.exchange.request().headers, mcp_call.message);
  if (!answer) answer = co_await serve_message(mcp_call, call.exchange.watch_for_hang_up());
  Json body = std::move(answer).value_or(mcp_error(mcp::kInvalidRequest, "A request's id may not be null."));
  int status = 200;
  if (body.contains("error")) status = body["error"]["code"] == mcp::kMethodNotFound ? 404 : 400;
  co_await finish_mcp(mcp_call, status, std::move(body));
}

Task<McpClient> find_mcp_client(Call& call, McpClientStore& clients) {
  const std::string name = call.exchange.request().headers.get(kMcpSessionHeader);
  if (name.empty())
    throw invalid_request(
        "Send the header Mcp-Session-Id from the answer to \"initialize\", or use the revision 2026-07-28.");
  std::optional<McpClient> client;
  if (name.starts_with("mcp_")) client = co_await clients.find(call.caller.id(), name);
  if (!client) throw Error(ErrorCode::kNotFound, "This Mcp-Session-Id has ended. Send \"initialize\" again.");
  co_return std::move(*client);
}

Task<McpClient> add_mcp_client(Call& call, McpClientStore& clients, const Json& initialize) {
  const McpClient client{call.caller.id(), new_id("mcp"),
                         offers_forms(member(member(initialize, "params"), "capabilities"))};
  co_await clients.add(client);
  call.exchange.extra_headers().add(kMcpSessionHeader, client.name);
  co_return client;
}

Task<Json> cancel_request(McpEndpoint& endpoint, Json request) {
  const auto found = endpoint.running.find(request.get<std::string>());
  if (found != endpoint.running.end()) found->second.request_stop();
  co_return Json();
}

// In these revisions a hang-up cancels no request. The client sends a notification in another POST.
Task<std::optional<Json>> serve_in_session(McpCall& mcp_call) {
  const Json& message = mcp_call.message;
  auto& running = mcp_call.endpoint.running;
  if (!message.contains("method") && (message.contains("result") || message.contains("error"))) {
    co_await take_elicited(mcp_call, string_member(message, "id"), member(message, "result"));
    co_return std::nullopt;
  }
  if (member(message, "method") == "notifications/cancelled") {
    const Json request = mcp_call.client.name + to_text(member(member(message, "params"), "requestId"));
    co_await cancel_request(mcp_call.endpoint, request);
    co_await mcp_call.call.cluster.peers.ask_all("mcp_cancel", request);
    co_return std::nullopt;
  }
  const std::stop_source cancel;
  const auto entry = running.emplace(mcp_call.client.name + to_text(member(message, "id")), cancel);
  const OnExit over([&running, entry] { running.erase(entry); });
  co_return co_await serve_message(mcp_call, cancel.get_token());
}

Task<> serve_earlier_revision(Call& call, McpEndpoint& endpoint, Json body) {
  McpCall mcp_call{call, endpoint};
  if (member(body, "method") == "initialize") {
    mcp_call.client = co_await add_mcp_client(call, endpoint.clients, body);
  } else {
    mcp_call.client = co_await find_mcp_client(call, endpoint.clients);
  }
  const bool is_batch = body.is_array();
  if (!is_batch) body = Json::array({std::move(body)});
  for (std::size_t more = 1; more < body.size(); ++more) call.count_request();
  Json answers = Json::array();
  for (Json& message : body) {
    mcp_call.message = std::move(message);
    auto answer = co_await serve_in_session(mcp_call);
    if (answer) answers.push_back(std::move(*answer));
  }
  if (answers.empty()) {
    co_await accept_silently(call);
    co_return;
  }
  if (!is_batch) answers = Json(answers[0]);
  const int status = member(member(answers, "error"), "code") == mcp::kInvalidRequest ? 400 : 200;
  co_await finish_mcp(mcp_call, status, std::move(answers));
}

Task<> post_mcp(Call& call, McpEndpoint& endpoint) {
  Json body;
  std::optional<Json> refusal;
  try {
    body = co_await call.read_json();
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kInvalidRequest) throw;
    refusal = mcp_error(mcp::kParseError, problem.message());
  }
  const std::string revision = call.exchange.request().headers.get(kMcpRevisionHeader);
  const bool is_stateless = mcp::is_stateless(body) || revision == mcp::kStatelessRevision;
  const bool is_batch = body.is_array() && !body.empty() && body.size() <= kMaxBatch && !is_stateless;
  if (!refusal && !body.is_object() && !is_batch)
    refusal = mcp_error(mcp::kInvalidRequest, "Send one JSON-RPC message, or a batch of 1 to 32.");
  if (!refusal && !is_stateless && !revision.empty() && !mcp::is_earlier_revision(revision) &&
      member(body, "method") != "initialize")
    refusal = mcp::unsupported_revision(member(body, "id"), revision);
  if (refusal) {
    co_await call.reply(400, std::move(*refusal));
  } else if (is_stateless) {
    co_await serve_stateless(call, endpoint, std::move(body));
  } else {
    co_await serve_earlier_revision(call, endpoint, std::move(body));
  }
}

// The client's default session stays, with its files, and only gives up its sandbox.
Task<> end_mcp_session(Call& call, McpEndpoint& endpoint) {
  if (!call.exchange.request().headers.find(kMcpSessionHeader)) {
    call.exchange.extra_headers().set("Allow", "POST");
    throw Error(ErrorCode::kMethodNotAllowed,
                "DELETE ends the MCP session that the header Mcp-Session-Id names.");
  }
  const McpClient client = co_await find_mcp_client(call, endpoint.clients);
  co_await endpoint.clients.remove(client);
  const auto session = co_await endpoint.store.find(call.caller.id(), client.session_id);
  if (session) {
    const SessionActivity activity = co_await endpoint.sessions.activity(*session);
    if (!activity.running) co_await endpoint.sessions.suspend(*session);
  }
  co_await call.reply_with_nothing();
}

}  // namespace

bool McpCall::can_stream() const {
  return call.exchange.request().headers.get("Accept").find("text/event-stream") != std::string::npos;
}

Task<> McpCall::send_early(std::string sse) {
  if (is_broken || !can_stream()) co_return;
  try {
    net::Headers headers;
    headers.add("Content-Type", "text/event-stream");
    headers.add("X-Accel-Buffering", "no");
    if (!std::exchange(is_streaming, true)) co_await call.exchange.begin_stream(200, std::move(headers));
    co_await call.exchange.write_stream(sse);
  } catch (const Error&) {
    is_broken = true;
  }
}

Routes mcp_routes(const Config& config, const Sealer& sealer, Sessions& sessions, SessionStore& store,
                  McpClientStore& clients, const TakeoverLinks& links, Peers& peers, Tasks& tasks) {
  const auto endpoint =
      std::make_shared<McpEndpoint>(McpEndpoint{config, sealer, sessions, store, clients, links, tasks});
  peers.on("mcp_cancel", [endpoint](const std::string&, Json request) {
    return cancel_request(*endpoint, std::move(request));
  });
  return {
      {"POST",
       "/mcp",
       [endpoint](Call& call) { return post_mcp(call, *endpoint); },
       {Grant::kSandbox},
       {"browser", "wait_s"}},
      {"DELETE",
       "/mcp",
       [endpoint](Call& call) { return end_mcp_session(call, *endpoint); },
       {},
       {"browser", "wait_s"}},
  };
}

}  // namespace glovebox::gateway

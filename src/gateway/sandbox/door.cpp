#include "glovebox/gateway/sandbox/door.hpp"

#include <fcntl.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/egress/egress_proxy.hpp"
#include "glovebox/gateway/sandbox/door_port.hpp"
#include "glovebox/gateway/sandbox/door_requests.hpp"
#include "glovebox/protocol/blob_batch.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

struct Door::State {
  fs::path folder;  // empty on the port
  SandboxKind kind;
  DoorServices services;
  std::string token = new_id("door");
  std::weak_ptr<DoorSession> session;
  bool control_is_claimed = false;
  std::optional<net::WebSocket> control;
  bool closed = false;
  int model_calls = 0;                                        // under way
  std::map<std::string, std::optional<CallBack>> call_backs;  // that are expected
  Signal changed;
};

namespace {

// A lost node never closes its connections, so only silence shows that its agent is gone.
constexpr auto kAgentSilenceLimit = std::chrono::seconds(20);
constexpr int kMaxModelCallsAtOnce = 4;  // each may hold 32 MB

Task<> serve_control(std::shared_ptr<Door::State> door, net::HttpExchange& exchange) {
  if (std::exchange(door->control_is_claimed, true))
    throw Error(ErrorCode::kConflict, "The control socket is taken.");
  // Chromium starts after this, and so never finds the token.
  std::error_code ignored;
  if (!door->folder.empty()) fs::remove(door->folder / door::kTokenName, ignored);
  const net::Socket socket = exchange.take_over().first;
  socket.give_up_on_silence(kAgentSilenceLimit);
  door->control = co_await net::WebSocket::accept(socket, exchange.request());
  door->changed.notify();
  while (!door->closed) co_await door->changed.wait();
}

Task<> serve_call_back(std::shared_ptr<Door::State> door, net::HttpExchange& exchange) {
  const auto expected =
      door->call_backs.find(std::string(exchange.request().path().substr(door::kCallBackPath.size())));
  if (expected == door->call_backs.end() || expected->second)
    throw Error(ErrorCode::kNotFound, "Nobody waits for this call.");
  const auto is_over = std::make_shared<bool>(false);
  const auto held = [door, is_over] {
    *is_over = true;
    door->changed.notify();
  };
  expected->second = CallBack{exchange.take_over().first, exchange.request(), std::make_shared<OnExit>(held)};
  door->changed.notify();
  while (!*is_over && !door->closed) co_await door->changed.wait();
}

Task<> serve_file(Workspaces& workspaces, net::HttpExchange& exchange, std::shared_ptr<DoorSession> session) {
  const net::HttpHead& request = exchange.request();
  const std::string path = percent_decode(request.path().substr(door::kFilesPath.size()));
  if (request.method == "GET") {
    co_await workspaces.send(exchange, session->session().key, path);
    co_return;
  }
  const WorkspaceEntry file =
      co_await workspaces.receive(exchange, session->session().key, path, request.method == "POST");
  session->note_saved_file(file.path);
  co_await exchange.respond(net::HttpResponse::json(200, describe_file(file)));
}

Task<> serve_blob(Workspaces& workspaces, net::HttpExchange& exchange, SessionKey session) {
  const net::HttpHead& request = exchange.request();
  if (!request.path().starts_with(door::kBlobsPath))
    throw Error(ErrorCode::kNotGranted, "A shell reaches only the web and its workspace.");
  if (request.path() == door::kBatchPath && request.method == "PUT")
    return workspaces.receive_batch(exchange, session);
  if (request.path() == door::kBatchPath) return workspaces.send_batch(exchange, session);
  if (request.method != "GET") return workspaces.receive_blob(exchange, session);
  return workspaces.send_blob(exchange, session, std::string(request.path().substr(door::kBlobsPath.size())));
}

Task<> serve_open_call(net::HttpExchange& exchange, std::shared_ptr<DoorSession> session) {
  const mcp::ToolResult result = co_await session->run_open_call(nullptr);
  co_await exchange.respond(net::HttpResponse::json(200, result.to_json()));
}

Task<door::shell::Answer> relay_action(net::WebSocket agent, door::shell::Action action) {
  agent.send(door::shell::encode_script_message(std::move(action)));
  const auto text = co_await agent.read();
  door::shell::Answer answer{.stop = "The browser's sandbox is gone."};
  try {
    door::shell::Order order = door::shell::parse_order(text.value_or(""));
    if (auto* given = std::get_if<door::shell::Answer>(&order)) answer = std::move(*given);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an agent that gives no answer is as good as gone
  }
  co_return answer;
}

Task<> serve_open_script(net::HttpExchange& exchange, std::shared_ptr<DoorSession> session) {
  const net::Socket socket = exchange.take_over().first;
  const net::WebSocket agent = co_await net::WebSocket::accept(socket, exchange.request());
  const door::shell::ActionHandler act = std::bind_front(relay_action, agent);
  door::shell::ScriptEnded ended;
  try {
    ended.result = co_await session->run_open_call(act);
  } catch (const Error& problem) {
    ended.result = mcp::ToolResult::failure(problem.message());
    if (problem.code() == ErrorCode::kNotGranted)
      session->report(audit_kind::kRefused, "At the sandbox's door: " + problem.message());
  }
  agent.send(door::shell::encode_script_message(std::move(ended)));
  co_await agent.flush(after(kAgentSilenceLimit));
}

Task<> refuse_script_the_web(net::HttpExchange& exchange, DoorSession& session) {
  const std::string reason =
      R"(The script has no network, as that takes "shell". Use the browser's functions.)";
  session.report_blocked_host(reason);
  net::HttpResponse refusal{.status = 403, .body = reason};
  refusal.headers.add(door::kRefusalHeader, reason);
  return exchange.respond(std::move(refusal));
}

Task<> serve_file_list(Workspaces& workspaces, net::HttpExchange& exchange, SessionKey session) {
  const std::vector<WorkspaceEntry> files = co_await workspaces.list(session, "", door::kMaxFilesTold + 1);
  co_await exchange.respond(net::HttpResponse::json(200, files));
}

Task<> serve_recording(net::HttpExchange& exchange, std::shared_ptr<DoorSession> session) {
  const std::string site = percent_decode(exchange.request().path().substr(door::kRecordingsPath.size()));
  const Json script = co_await session->find_recording(site);
  co_await exchange.respond(net::HttpResponse::json(200, script));
}

Task<> serve_near_recordings(net::HttpExchange& exchange, std::shared_ptr<DoorSession> session) {
  const std::string site = percent_decode(exchange.request().path().substr(door::kNearRecordingsPath.size()));
  const Json near = co_await session->find_near_recordings(site);
  co_await exchange.respond(net::HttpResponse::json(200, near));
}

Task<> serve_state_part(net::HttpExchange& exchange, std::shared_ptr<DoorSession> session) {
  const auto number = parse_count(exchange.request().path().substr(browser_state::kPartsPath.size()));
  if (!number) throw invalid_request("A part of the browser's state is named by a number.");
  net::HttpResponse answer = net::HttpResponse::json(200, Json::object());
  if (exchange.request().method == "GET") {
    std::optional<std::string> bytes = co_await session->find_state_part(*number);
    if (!bytes) throw Error(ErrorCode::kNotFound, "A part of the browser's saved state is missing.");
    answer = {.body = std::move(*bytes)};
  } else {
    std::string bytes = co_await exchange.read_body(browser_state::kMaxPartBytes);
    co_await session->put_state_part(*number, std::move(bytes));
  }
  co_await exchange.respond(std::move(answer));
}

Task<> serve_model(std::shared_ptr<Door::State> door, net::HttpExchange& exchange,
                   std::shared_ptr<DoorSession> session) {
  const OnExit over([door] { --door->model_calls; });
  if (++door->model_calls > kMaxModelCallsAtOnce)
    throw Error(ErrorCode::kNotGranted, "A sandbox may make 4 model calls at once.");
  co_await door->services.model.serve(exchange, std::move(session));
}

Task<> serve_code(net::HttpExchange& exchange, const DoorSession& session) {
  const auto code =
      session.one_time_code(std::string(exchange.request().path().substr(door::kCodesPath.size())));
  if (!code) throw Error(ErrorCode::kNotGranted, "There is no such one-time code, or no call is open.");
  return exchange.respond(net::HttpResponse::json(200, {{"code", *code}}));
}

void put_in_folder(const fs::path& file, std::string_view bytes) {
  write_all(open_file(file, O_WRONLY | O_CREAT | O_EXCL), bytes);
  fs::permissions(file, static_cast<fs::perms>(0444));
}

Task<> choose_service(const std::shared_ptr<Door::State>& door, net::HttpExchange& exchange) {
  const net::HttpHead& request = exchange.request();
  const bool for_the_web = net::is_proxy_request(request);
  if (!secrets_equal(token_of(request), door->token))
    throw Error(ErrorCode::kUnauthenticated, "This is not the sandbox's token.");
  if (request.path() == door::kControlPath && !for_the_web) return serve_control(door, exchange);
  auto session = door->session.lock();
  if (!session) throw Error(ErrorCode::kNotGranted, "The sandbox has no session.");
  if (for_the_web && door->kind == SandboxKind::kTab)
    throw Error(ErrorCode::kNotGranted, "A sandbox for a user's tab has no way to the web.");
  if (for_the_web && door->kind == SandboxKind::kShell && !session->shell_has_web())
    return refuse_script_the_web(exchange, *session);
  if (for_the_web)
    return serve_egress(exchange, door->services.egress, door->services.outbound, std::move(session),
                        door->kind == SandboxKind::kBrowser);
  if (request.path().starts_with(door::kCallBackPath)) return serve_call_back(door, exchange);
  if (door->kind == SandboxKind::kShell)
    return serve_blob(door->services.workspaces, exchange, session->session().key);
  if (request.path() == door::kOpenCallPath) return serve_open_call(exchange, std::move(session));
  if (request.path() == door::kOpenScriptPath) return serve_open_script(exchange, std::move(session));
  if (request.path() == door::kMessagesPath) return serve_model(door, exchange, std::move(session));
  if (request.path().starts_with(door::kCodesPath)) return serve_code(exchange, *session);
  if (request.path().starts_with(door::kRecordingsPath)) return serve_recording(exchange, std::move(session));
  if (request.path().starts_with(door::kNearRecordingsPath))
    return serve_near_recordings(exchange, std::move(session));
  if (request.path().starts_with(browser_state::kPartsPath) && door->kind == SandboxKind::kBrowser)
    return serve_state_part(exchange, std::move(session));
  if (request.path() == door::kFilesPath && request.method == "GET")
    return serve_file_list(door->services.workspaces, exchange, session->session().key);
  if (request.path().starts_with(door::kFilesPath))
    return serve_file(door->services.workspaces, exchange, std::move(session));
  throw Error(ErrorCode::kNotFound, "The door has no such route.");
}

Task<> serve_door_request(std::shared_ptr<Door::State> door, net::HttpExchange& exchange) {
  net::HttpResponse refusal;
  try {
    co_await choose_service(door, exchange);
    co_return;
  } catch (const Error& problem) {
    if (exchange.status() != 0) throw;
    refusal = door_error(problem);
    const bool is_forbidden =
        problem.code() == ErrorCode::kNotGranted || problem.code() == ErrorCode::kUnauthenticated;
    if (const auto session = door->session.lock(); session && is_forbidden)
      session->report(audit_kind::kRefused, "At the sandbox's door: " + problem.message());
  }
  co_await exchange.respond(std::move(refusal));
}

}  // namespace

Door::Door(SandboxKind kind, DoorServices services) : state_(new State{.kind = kind, .services = services}) {}

void Door::open_in_folder(const Executor& executor, fs::path folder) {
  state_->folder = std::move(folder);
  // The sandbox may run as another user. The folder above keeps all others out.
  fs::create_directory(state_->folder);
  fs::permissions(state_->folder, static_cast<fs::perms>(0755));
  put_in_folder(state_->folder / door::kTokenName, state_->token);
  if (const std::string& certificates = state_->services.outbound.certificates(); !certificates.empty())
    put_in_folder(state_->folder / door::kCertificatesName, certificates);

  net::HttpService service{
      .handle = [state = state_](net::HttpExchange& exchange) { return serve_door_request(state, exchange); },
      .refuse = door_error,
      .max_connections = kMaxDoorConnections};
  server_ = std::make_unique<net::HttpServer>(
      net::Listener::local(executor, state_->folder / door::kSocketName), std::move(service));
}

std::string Door::open_on_port(DoorPort& port) {
  std::string claim = new_id("claim");
  place_on_port_ = port.add(
      {claim, state_->token, state_->services.outbound.certificates(),
       [state = state_](net::HttpExchange& exchange) { return serve_door_request(state, exchange); }});
  return claim;
}

Door::~Door() {
  state_->closed = true;
  state_->changed.notify();
  std::error_code ignored;
  if (!state_->folder.empty()) fs::remove_all(state_->folder, ignored);
}

Task<std::optional<net::WebSocket>> Door::accept_control(Deadline deadline, std::stop_token stop) {
  const auto state = state_;  // the door may go during the wait
  if (!state->control) co_await state->changed.wait(deadline, std::move(stop));
  co_return state->control;
}

Task<std::optional<CallBack>> Door::accept_call_back(std::string id, Deadline deadline) {
  const auto state = state_;
  const auto expected = state->call_backs.try_emplace(id).first;
  for (bool in_time = true; in_time && !expected->second && !state->closed;)
    in_time = co_await state->changed.wait(deadline);
  co_return std::move(state->call_backs.extract(expected).mapped());
}

void Door::admit(std::weak_ptr<DoorSession> session) {
  state_->session = std::move(session);
}

}  // namespace glovebox::gateway

#include "agent/session/shell_agent.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/agent/shell/command.hpp"
#include "glovebox/net/proxying.hpp"
#include "glovebox/protocol/blob_batch.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

std::vector<std::string> command_environment(std::uint16_t proxy_port, const std::string& certificates) {
  std::vector<std::string> variables = {"PATH=/tmp/.local/bin:/usr/bin:/bin",
                                        "HOME=/tmp",
                                        "USER=agent",
                                        "SHELL=/bin/bash",
                                        "LC_CTYPE=C.UTF-8",
                                        "TERM=dumb",
                                        "GIT_TERMINAL_PROMPT=0"};
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"})
    variables.push_back(fmt::format("{}=http://127.0.0.1:{}", name, proxy_port));

  if (certificates.empty()) return variables;
  const std::filesystem::path system = "/etc/ssl/certs/ca-certificates.crt";
  const std::filesystem::path bundle = "/tmp/.certificates.pem";
  write_private_file(bundle, certificates + "\n" + (exists(system) ? read_file(system) : ""));
  for (const char* name :
       {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"})
    variables.push_back(fmt::format("{}={}", name, bundle.string()));
  return variables;
}

std::filesystem::path enter_workspace() {
  std::filesystem::current_path(door::kWorkspaceInSandbox);
  return door::kWorkspaceInSandbox;
}

}  // namespace

ShellAgent::ShellAgent(const Executor& executor, net::WebSocket control, const DoorAddress& door)
    : executor_(executor),
      control_(std::move(control)),
      door_(door),
      egress_(executor, door, EgressForwarder::Client::kCommands),
      mirror_(enter_workspace(), *this),
      environment_(command_environment(egress_.port(), door.certificates)) {}

Task<> ShellAgent::serve() {
  ::umask(022);
  control_.send(door::encode_from_agent(door::from_agent::Ready{door::kProtocolVersion}));
  std::stop_source stop;
  // The gateway sends an order only after the answer to the last, so a cancel is always for the newest.
  const Overloaded handle{
      [&](door::shell::Sync order) {
        stop = std::stop_source();
        spawn(executor_, answer(synchronize(std::move(order), stop.get_token())));
      },
      [&](door::shell::Upload order) { spawn(executor_, answer(upload(std::move(order)))); },
      [&](door::shell::Connect order) { spawn(executor_, connect_browser(std::move(order))); },
      [&](door::shell::Answer given) {
        answer_ = std::move(given);
        answered_.notify();
      },
      [&](door::to_agent::Cancel) { stop.request_stop(); }};
  for (;;) {
    const auto text = co_await control_.read();
    if (!text) co_return;
    std::visit(handle, door::shell::parse_order(*text));
  }
}

Task<> ShellAgent::answer(Task<door::shell::Reply> work) {
  try {
    door::shell::Reply reply = co_await std::move(work);
    for (std::string& note : mirror_.take_notes()) reply.notes.push_back(std::move(note));
    control_.send(door::shell::encode_reply(std::move(reply)));
  } catch (const std::exception& problem) {
    spdlog::error("{}", problem.what());
    control_.close();
  }
}

Task<door::shell::Reply> ShellAgent::synchronize(door::shell::Sync order, std::stop_token stop) {
  door::shell::Reply reply;
  co_await mirror_.pull(std::move(order.put));
  if (order.run) {
    const door::shell::Command command = std::move(*order.run);
    if (end_runaway_processes())
      reply.notes.emplace_back("Background processes had reached [sandbox] max_processes, and were killed.");
    std::ignore = egress_.take_refusals();
    try {
      if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "Not run: the turn was stopped.");
      if (command.is_script) {
        const door::shell::ActionHandler act =
            std::bind_front(&ShellAgent::request_action, this, order.quota_bytes);
        reply.result = co_await run_python_script(command, environment_, act, stop);
      } else {
        reply.result = co_await run_shell_command(command, environment_, stop);
      }
    } catch (const Error& problem) {
      reply.refusal = problem.message();
    }
    for (std::string& refusal : egress_.take_refusals()) reply.notes.push_back(std::move(refusal));
  }
  reply.changes = mirror_.scan(order.quota_bytes);
  co_return reply;
}

// A scan costs by the size of the workspace, so only an action that names a file has one before it.
Task<door::shell::Answer> ShellAgent::request_action(std::int64_t quota_bytes, door::shell::Action action) {
  door::shell::Reply reply;
  if (action.arguments.contains("path") || action.arguments.contains("paths"))
    reply.changes = mirror_.scan(quota_bytes);
  reply.action = std::move(action);
  answer_.reset();
  control_.send(door::shell::encode_reply(std::move(reply)));
  while (!answer_) co_await answered_.wait();
  door::shell::Answer answer = std::move(answer_).value_or(door::shell::Answer());
  try {
    co_await mirror_.pull(std::move(answer.put));
  } catch (const Error& problem) {
    spdlog::error("{}", problem.what());
    control_.close();
  }
  co_return answer;
}

Task<door::shell::Reply> ShellAgent::upload(door::shell::Upload order) {
  door::shell::Reply reply;
  reply.changes.put = co_await mirror_.push(std::move(order.paths));
  co_return reply;
}

// The proxy's own port is left out, as a page could use it to pass for a command.
Task<> ShellAgent::connect_browser(door::shell::Connect order) {
  std::optional<net::Socket> server;
  const std::vector<HostPort> addresses = {{"127.0.0.1", static_cast<std::uint16_t>(order.port)},
                                           {"::1", static_cast<std::uint16_t>(order.port)}};
  for (const HostPort& address : addresses) {
    try {
      if (!server && address.port != egress_.port())
        server = co_await net::connect_tcp(address, after(seconds(2)));
    } catch (const Error&) {
      continue;
    }
  }
  net::Headers headers;
  if (!server) headers.add(door::kNoServerHeader, "true");
  const net::Socket browser =
      co_await door_.open_stream(std::string(door::kCallBackPath) + order.call_back_id, headers);
  if (server) co_await net::relay_bytes(browser, *server);
}

Task<> ShellAgent::fetch(std::string sha256, const Descriptor& file) {
  co_await door_.download(std::string(door::kBlobsPath) + sha256, file);
}

Task<std::string> ShellAgent::store(const Descriptor& file, std::int64_t size) {
  const Json stored = co_await door_.upload("POST", std::string(door::kBlobsPath), file, size);
  co_return string_member(stored, "sha256");
}

Task<BlobStore::Batch> ShellAgent::exchange_batch(std::string method, Batch pieces) {
  const std::string answer = co_await door_.ask_for_bytes(std::move(method), std::string(door::kBatchPath),
                                                          door::encode_batch(pieces));
  Batch given = door::parse_batch(answer);
  if (given.size() != pieces.size())
    throw Error(ErrorCode::kProtocol, "The gateway left out part of a batch.");
  co_return given;
}

}  // namespace glovebox::agent

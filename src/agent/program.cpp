#include "program.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "agent/door/door_state_parts.hpp"
#include "agent/door/door_workspace.hpp"
#include "agent/door/egress_forwarder.hpp"
#include "agent/session/agent.hpp"
#include "agent/session/shell_agent.hpp"
#include "glovebox/agent/browser/certificates.hpp"
#include "glovebox/agent/engine/output_check.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/sandbox_kind.hpp"

namespace glovebox::agent {
namespace {

// This matters only for a door over TCP. It is longer than the gateway's limit, so that the gateway decides.
constexpr auto kGatewaySilenceLimit = std::chrono::seconds(60);

// The sandbox holds nothing that lasts, and its end takes Chromium with it, so there is nothing to undo.
[[noreturn]] void leave(int status) {
  std::_Exit(status);
}

Task<> die(net::WebSocket control, std::string cause, bool at_start) {
  spdlog::error("{}", cause);
  control.send(door::encode_from_agent(door::from_agent::Dying{std::move(cause), at_start}));
  co_await control.flush(after(seconds(1)));
  leave(EXIT_FAILURE);
}

Task<> die_with_browser(std::shared_ptr<OwnBrowser> browser, net::WebSocket control,
                        std::stop_token replaced) {
  const std::string cause = co_await browser->wait_until_lost();
  if (!replaced.stop_requested()) co_await die(control, cause, false);
}

const door::to_agent::Attach* as_attach(const door::ToAgent& message) {
  return std::get_if<door::to_agent::Attach>(std::get_if<door::to_agent::Control>(&message));
}

// Says that the sandbox is ready, and gives the gateway's messages up to its Attach, which is the last.
Task<std::vector<door::ToAgent>> wait_for_session(net::WebSocket control) {
  control.send(door::encode_from_agent(door::from_agent::Ready{door::kProtocolVersion}));
  std::vector<door::ToAgent> messages;
  while (messages.empty() || as_attach(messages.back()) == nullptr) {
    const auto text = co_await control.read();
    if (!text) leave(EXIT_SUCCESS);
    messages.push_back(door::parse_to_agent(*text));
  }
  co_return messages;
}

Task<std::shared_ptr<OwnBrowser>> replace_chromium(OwnBrowser& old, ChromiumOptions options,
                                                   net::WebSocket control) {
  old.kill();
  co_await old.wait_until_lost();
  std::string cause;
  try {
    co_return co_await start_chromium(options);
  } catch (const std::exception& problem) {
    cause = problem.what();
  }
  co_await die(control, cause, true);
  co_return nullptr;
}

// Chromium starts with the gateway's defaults, before its session is known. A session that wants another
// display, locale or window gets another Chromium.
Task<> serve_with_chromium(Executor executor, DoorAddress address, net::WebSocket control) {
  EgressForwarder egress(executor, address, EgressForwarder::Client::kChromium);
  DoorClient door_client(address);
  SessionGuard guard(door_client);
  DoorWorkspace workspace(door_client, guard.mask());
  DoorStateParts state_parts(door_client);
  ChromiumOptions options;
  options.setup = parse_json(variable(door::kSetupVariable)).get<BrowserSetup>();
  options.headless_program = variable(door::kChromiumVariable);
  options.full_program = variable(door::kFullChromiumVariable);
  options.scratch_dir = "/tmp";
  options.has_own_sandbox = variable(door::kNoChromiumSandboxVariable).empty();
  options.proxy_port = egress.port();
  options.explain_failure = [&egress](const HostPort& server) { return egress.explain_failure(server); };
  options.workspace = &workspace;
  options.guard = &guard;
  options.state_parts = &state_parts;
  if (!address.certificates.empty())
    co_await trust_certificates(executor, address.certificates, options.scratch_dir);
  std::shared_ptr<OwnBrowser> browser = co_await start_chromium(options);
  std::stop_source replaced;
  spawn(executor, die_with_browser(browser, control, replaced.get_token()));
  auto agent = std::make_unique<Agent>(executor, control, *browser, guard, door_client, address);
  co_await agent->prepare();

  std::vector<door::ToAgent> messages = co_await wait_for_session(control);
  if (const BrowserSetup& wanted = as_attach(messages.back())->browser; wanted != options.setup) {
    options.setup = wanted;
    replaced.request_stop();
    agent.reset();
    browser = co_await replace_chromium(*browser, options, control);
    spawn(executor, die_with_browser(browser, control, std::stop_token()));
    agent = std::make_unique<Agent>(executor, control, *browser, guard, door_client, address);
    co_await agent->prepare();
  }
  co_await agent->serve(std::move(messages));
  leave(EXIT_SUCCESS);
}

Task<> serve_in_users_tab(Executor executor, DoorAddress address, net::WebSocket control) {
  DoorClient door_client(address);
  SessionGuard guard(door_client);
  DoorWorkspace workspace(door_client, guard.mask());
  const auto relay = [control](Json message) {
    control.send(door::encode_from_agent(door::Relayed{std::move(message)}));
  };
  const std::unique_ptr<Browser> browser = make_users_browser(relay, workspace, guard);
  Agent agent(executor, control, *browser, guard, door_client, address);
  co_await agent.prepare();
  std::vector<door::ToAgent> messages = co_await wait_for_session(control);
  co_await agent.serve(std::move(messages));
  leave(EXIT_SUCCESS);
}

Task<> serve_as_shell(Executor executor, DoorAddress address, net::WebSocket control) {
  ShellAgent agent(executor, control, address);
  co_await agent.serve();
  leave(EXIT_SUCCESS);
}

Task<> run_agent(Executor executor, DoorFinder find_door) {
  const DoorAddress address = co_await find_door();
  net::Headers headers;
  headers.add("Authorization", "Bearer " + address.token);
  const net::Socket socket = co_await address.connect();
  socket.give_up_on_silence(kGatewaySilenceLimit);
  const net::WebSocket control =
      co_await net::WebSocket::connect(socket, std::string(door::kControlPath), headers);

  const std::string kind = variable(door::kKindVariable);
  if (kind == name_of(SandboxKind::kBrowser)) co_await serve_with_chromium(executor, address, control);
  if (kind == name_of(SandboxKind::kTab)) co_await serve_in_users_tab(executor, address, control);
  if (kind == name_of(SandboxKind::kShell)) co_await serve_as_shell(executor, address, control);
  throw invalid_request("There is no kind of sandbox called " + quote(kind) + ".");
}

void harden() {
  std::signal(SIGPIPE, SIG_IGN);
  // Chromium and commands run as the same user, and must not read the token out of this process.
  ::prctl(PR_SET_DUMPABLE, 0);
  const rlimit no_cores{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_cores);
  if (const auto most = parse_count(variable(door::kMaxProcessesVariable))) {
    const rlimit processes{static_cast<rlim_t>(*most), static_cast<rlim_t>(*most)};
    ::setrlimit(RLIMIT_NPROC, &processes);
  }
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int run_program(int argc, char** argv, DoorFinder find_door) {
  if (argc == 2 && argv[1] == kCheckOutputArgument) return check_output_main();
  spdlog::set_default_logger(spdlog::stderr_logger_mt("agent"));
  spdlog::set_pattern("%v");
  harden();
  try {
    run_loop([find_door](Executor executor) { return run_agent(std::move(executor), find_door); });
  } catch (const std::exception& problem) {
    spdlog::error("{}", problem.what());
  }
  return EXIT_FAILURE;
}

}  // namespace glovebox::agent

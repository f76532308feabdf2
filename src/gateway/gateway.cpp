#include "glovebox/gateway/gateway.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include "glovebox/gateway/api/router.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "housekeeping.hpp"
#include "replica.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kLastAnswersLimit = std::chrono::seconds(2);

// Work that ends by itself after a stop.
class BackgroundWork {
 public:
  explicit BackgroundWork(Executor executor) : executor_(std::move(executor)) {}

  void add(Task<> work) { spawn(executor_, count(state_, std::move(work))); }
  [[nodiscard]] Task<> wait() const {
    while (state_->running > 0) co_await state_->ended.wait();
  }

 private:
  struct State {
    int running = 0;
    Signal ended;
  };

  static Task<> count(std::shared_ptr<State> state, Task<> work) {
    ++state->running;
    const OnExit over([state] {
      --state->running;
      state->ended.notify();
    });
    co_await std::move(work);
  }

  Executor executor_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

Task<> watch_for_stop(std::stop_source stop, std::stop_source hurry) {
  const int number = co_await wait_for_stop_signal();
  spdlog::info("stopping on signal {}", number);
  stop.request_stop();
  co_await wait_for_stop_signal();
  hurry.request_stop();
}

bool has_terminal() {
  return Descriptor(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)).get() >= 0;
}

// SIGHUP is also what a closing terminal sends. That still ends the gateway, except under nohup.
std::function<void()> hang_up_handler(Reloader& reloader, const std::stop_source& stop) {
  const bool ends_with_terminal = has_terminal() && std::signal(SIGHUP, SIG_IGN) != SIG_IGN;
  return [&reloader, stop, ends_with_terminal] {
    if (!ends_with_terminal || has_terminal()) return reloader.reload();
    std::stop_source(stop).request_stop();
  };
}

Task<> run_gateway(Executor executor, const Config& config, const Environment& environment) {
  const DataFolder data(config.server.data_dir);
  const net::Listener listener = listen_on(executor, config.server.listen);
  const Secrets secrets = load_secrets(config, environment);
  Parts parts(executor, config, data, secrets);
  Reloader reloader(parts, environment, secrets);
  log_event(spdlog::level::info, "glovebox " GLOVEBOX_VERSION,
            {{"data_dir", data.path().string()}, {"instance_id", data.instance_id()}});
  for (const std::string& warning : config.warnings) spdlog::warn("{}", warning);
  const std::stop_source stop;
  const std::stop_source hurry;
  std::stop_source leaving;
  std::stop_source ended;
  const OnExit end([&ended] { ended.request_stop(); });
  spawn(executor, watch_for_stop(stop, hurry));
  spawn(executor, handle_hang_ups(hang_up_handler(reloader, stop), ended.get_token()));
  std::optional<Error> misconfiguration;
  parts.launcher->on_misconfiguration([&misconfiguration, stop](const Error& fault) {
    misconfiguration = fault;
    std::stop_source(stop).request_stop();
  });
  spawn(executor, watch_load(*parts.storage, ended.get_token()));
  const bool is_replica = parts.cluster.members.is_shared();
  if (is_replica) co_await require_same_secrets(parts, reloader);
  co_await parts.keys.load();
  if (parts.company.is_set() && !parts.keys.find(config.oidc.key_id))
    spdlog::warn("[oidc] key_id names no key, so no user can sign in. `glovebox keys` lists them.");
  co_await parts.ledger->load();
  co_await parts.pools.browsers.start(stop.get_token());
  net::HttpService api =
      make_api(config.server, parts.gatekeeper, parts.audit, parts.cluster, parts.routes());
  const bool has_joined = is_replica && !stop.stop_requested();
  if (has_joined) co_await join_replicas(parts, reloader, listener.port(), leaving.get_token());
  if (!is_replica && !stop.stop_requested()) co_await parts.sessions.recover();
  if (reloader.tls() != nullptr)
    api.prepare = [&reloader](const net::Socket& socket) { reloader.tls()->secure(socket); };
  net::HttpServer server(listener, std::move(api));
  if (!stop.stop_requested()) {
    const std::string url = fmt::format("{}://{}", reloader.tls() != nullptr ? "https" : "http",
                                        HostPort{config.server.listen.host, listener.port()}.text());
    if (!config.server.public_url.empty()) spdlog::info("the console is at {}/", config.server.public_url);
    std::cout << "listening on " << url << '\n' << std::flush;
  }
  BackgroundWork background(executor);
  background.add(parts.dispatcher.run(stop.get_token()));
  background.add(parts.webhooks.run(parts.sessions.stopped()));
  co_await keep_house(parts, stop.get_token());

  // The port stays open meanwhile, for those who follow, approve or cancel the last turns.
  const Deadline drained = after(seconds(config.server.drain_s));
  if (has_joined) {
    co_await drain_replica(parts, server, drained, hurry.get_token());
  } else {
    co_await parts.sessions.drain(drained, hurry.get_token());
  }
  parts.sessions.close();
  co_await background.wait();
  leaving.request_stop();
  if (has_joined) co_await leave_replicas(parts);
  co_await server.drain(after(kLastAnswersLimit));
  co_await parts.pools.stop();
  if (misconfiguration) throw Error(*misconfiguration);
  spdlog::info("stopped");
}

// The usual soft limit of 1,024 is for programs that use select().
void raise_descriptor_limit() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

void serve(const Config& config, const Environment& environment) {
  start_logging(config.server.log_level, config.server.log_format);
  metrics::start();
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  run_loop([&](Executor executor) { return run_gateway(std::move(executor), config, environment); },
           [](const std::exception& problem) { spdlog::error("a handler failed: {}", problem.what()); });
}

}  // namespace glovebox::gateway

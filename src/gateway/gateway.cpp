#include "glovebox/gateway/gateway.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include "glovebox/gateway/routes/router.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kDrainLimit = std::chrono::seconds(2);

std::vector<std::unique_ptr<Backend>> backends_for(const Executor& executor, net::HttpClient& http,
                                                   const SandboxConfig& config, const DataFolder& data) {
  std::vector<std::unique_ptr<Backend>> backends;
  if (config.backend != "bubblewrap") backends.push_back(make_docker_backend(http, config, data));
  if (config.backend != "docker") backends.push_back(make_bubblewrap_backend(executor, config, data));
  return backends;
}

net::Listener listen_on(const Executor& executor, const HostPort& address) {
  try {
    return net::Listener::tcp(executor, address);
  } catch (const Error& problem) {
    throw Error("invalid_config",
                problem.message() + ". Set another [server] listen, or GLOVEBOX_SERVER_LISTEN.");
  }
}

// Every part, in the order in which they depend on each other.
class Gateway {
 public:
  Gateway(const Executor& executor, const Config& config, const Environment& environment)
      : executor_(executor),
        config_(config),
        data_(config.server.data_dir),
        listener_(listen_on(executor, config.server.listen)),
        secrets_(load_secrets(config, environment)),
        database_(executor, data_.path() / "glovebox.db"),
        store_(database_, Sealer(secrets_.storage_key)),
        workspaces_(database_, data_.path() / "files", config.limits),
        http_(net::make_curl_client(executor)),
        model_proxy_(*http_, config, std::move(secrets_.provider_keys)),
        launcher_(make_launcher(executor, backends_for(executor, *http_, config.sandbox, data_),
                                {model_proxy_, config.egress, workspaces_})),
        pool_(executor, *launcher_, config.sandbox),
        sessions_(executor, store_, workspaces_, pool_,
                  {config, [this](const std::string& provider) { return model_proxy_.has_key(provider); }}),
        authenticator_(secrets_.owner_key),
        rate_limiter_(config.limits.requests_per_minute) {}

  Task<> run() {
    spdlog::info("glovebox " GLOVEBOX_VERSION " data_dir={} instance_id={}", data_.path().string(),
                 data_.instance_id());
    spawn(executor_, watch_for_stop(stop_));
    co_await sessions_.recover();
    co_await pool_.start(stop_.get_token());
    net::HttpServer server(
        listener_, make_api({config_, authenticator_, rate_limiter_, sessions_, store_, workspaces_, pool_}));
    if (!stop_.stop_requested()) {
      std::cout << "listening on http://" << HostPort{config_.server.listen.host, listener_.port()}.text()
                << '\n'
                << std::flush;
    }
    co_await wait_for_stop(stop_.get_token());

    listener_.close();
    co_await sessions_.stop();
    co_await server.drain(after(kDrainLimit));
    co_await pool_.stop();
    spdlog::info("stopped");
  }

 private:
  static Task<> watch_for_stop(std::stop_source stop) {
    const int number = co_await wait_for_stop_signal();
    spdlog::info("stopping on signal {}", number);
    stop.request_stop();
  }

  Executor executor_;
  const Config& config_;
  DataFolder data_;
  net::Listener listener_;
  Secrets secrets_;
  Database database_;
  SessionStore store_;
  Workspaces workspaces_;
  std::unique_ptr<net::HttpClient> http_;
  ModelProxy model_proxy_;
  std::unique_ptr<Launcher> launcher_;
  SandboxPool pool_;
  Sessions sessions_;
  Authenticator authenticator_;
  RateLimiter rate_limiter_;
  std::stop_source stop_;
};

Task<> run_gateway(Executor executor, const Config& config, const Environment& environment) {
  Gateway gateway(executor, config, environment);
  co_await gateway.run();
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
  spdlog::set_default_logger(spdlog::stderr_color_mt("gateway"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(config.server.log_level));
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  run_loop([&](Executor executor) { return run_gateway(std::move(executor), config, environment); });
}

}  // namespace glovebox::gateway

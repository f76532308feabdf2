#include "glovebox/gateway/gateway.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include "housekeeping.hpp"
#include "parts.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kLastAnswersLimit = std::chrono::seconds(2);

Task<> watch_for_stop(std::stop_source stop, std::stop_source hurry) {
  const int number = co_await wait_for_stop_signal();
  spdlog::info("stopping on signal {}", number);
  stop.request_stop();
  co_await wait_for_stop_signal();
  hurry.request_stop();
}

Task<> run_gateway(Executor executor, const Config& config, const Environment& environment) {
  const DataFolder data(config.server.data_dir);
  const net::Listener listener = listen_on(executor, config.server.listen);
  Parts parts(executor, config, data, load_secrets(config, environment));
  spdlog::info("glovebox " GLOVEBOX_VERSION " data_dir={} instance_id={}", data.path().string(),
               data.instance_id());
  const std::stop_source stop;
  const std::stop_source hurry;
  spawn(executor, watch_for_stop(stop, hurry));
  co_await parts.keys.load();
  co_await parts.ledger->load();
  co_await parts.pools.browsers.start(stop.get_token());
  if (!stop.stop_requested()) co_await parts.sessions.recover();
  net::HttpServer server(listener, make_api(parts.route_services()));
  if (!stop.stop_requested())
    std::cout << "listening on http://" << HostPort{config.server.listen.host, listener.port()}.text() << '\n'
              << std::flush;
  co_await keep_house(parts, stop.get_token());

  // The port stays open meanwhile, for those who follow, approve or cancel the last turns.
  co_await parts.sessions.stop(after(seconds(config.server.drain_s)), hurry.get_token());
  co_await server.drain(after(kLastAnswersLimit));
  co_await parts.pools.stop();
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
  spdlog::set_default_logger(spdlog::stderr_color_mt("gateway"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(spdlog::level::from_str(config.server.log_level));
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  run_loop([&](Executor executor) { return run_gateway(std::move(executor), config, environment); });
}

}  // namespace glovebox::gateway

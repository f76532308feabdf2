#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/gateway.hpp"
#include "glovebox/gateway/models/providers.hpp"
#include "glovebox/protocol/messages.hpp"
#include "reloading.hpp"

namespace glovebox::gateway {
namespace {

namespace fs = std::filesystem;

// Prints each finding at once, and remembers whether any was a fault.
class Findings {
 public:
  explicit Findings(std::ostream& out) : out_(out) {}

  void ok(std::string_view topic, std::string_view text) { print("ok", topic, text); }
  void note(std::string_view topic, std::string_view text) { print("note", topic, text); }
  void fault(std::string_view topic, std::string_view text) {
    print("FAULT", topic, text);
    healthy_ = false;
  }
  [[nodiscard]] bool healthy() const { return healthy_; }

 private:
  void print(std::string_view verdict, std::string_view topic, std::string_view text) {
    out_ << fmt::format("{:<6}{:<11}{}\n", verdict, topic, text) << std::flush;
  }

  std::ostream& out_;
  bool healthy_ = true;
};

Secrets check_secrets(const Config& config, const Environment& environment, Findings& findings) {
  try {
    Secrets secrets = read_secrets(config, environment);
    const bool all_there =
        !secrets.owner_key.empty() && !secrets.jwt_secret.empty() && !secrets.storage_key.empty();
    findings.ok("secrets", all_there ? "owner_key, jwt_secret and storage_key are strong enough."
                                     : "The gateway will make those of its own that are missing.");
    return secrets;
  } catch (const Error& problem) {
    findings.fault("secrets", problem.message());
    return {};
  }
}

// Where the probe keeps its files. A gateway in a container can share only its data folder with a sandbox.
fs::path check_data_folder(const fs::path& folder, Findings& findings) {
  std::error_code ignored;
  fs::path existing = fs::absolute(folder);
  while (!fs::exists(existing, ignored)) existing = existing.parent_path();
  if (!fs::is_directory(existing) || ::access(existing.c_str(), W_OK) != 0) {
    findings.fault("data",
                   fmt::format("{} is not a folder that this user can write. Set another [server] data_dir.",
                               existing.string()));
    return fs::temp_directory_path();
  }
  findings.ok("data", folder.string() + " can be written.");
  return existing;
}

void check_address(const Executor& executor, const ServerConfig& server, Findings& findings) {
  try {
    listen_on(executor, server.listen).close();
    findings.ok("listen", server.listen.text() + " is free.");
  } catch (const Error& problem) {
    if (problem.message().find("in use") == std::string::npos)
      return findings.fault("listen", problem.message());
    findings.note("listen", "Unless this gateway is running now, it cannot start. " + problem.message());
  }
}

void check_certificate(const ServerConfig& server, Findings& findings) {
  try {
    const auto tls = read_tls_identity(server);
    if (!tls) return;
    const std::string expiry = to_rfc3339(tls->expires_ms());
    if (tls->expires_ms() < now_ms())
      return findings.fault("tls", "The certificate expired at " + expiry + ". Renew it.");
    findings.ok("tls", "The certificate fits its key, and holds until " + expiry + ".");
  } catch (const Error& problem) {
    findings.fault("tls", problem.message());
  }
}

// Has a sandbox change to the full display, as a session would. Gives the cause if that fails.
Task<std::optional<std::string>> try_full_display(Sandbox& sandbox, BrowserSetup setup) {
  setup.display = Display::kFull;
  sandbox.send(door::encode_attach({.browser = std::move(setup)}, ""));
  sandbox.send(door::encode_to_agent(door::to_agent::Save()));
  for (;;) {
    const auto text = co_await sandbox.receive();
    if (!text) break;
    const door::FromAgent message = door::parse_from_agent(*text);
    const auto* control = std::get_if<door::from_agent::Control>(&message);
    if (std::get_if<door::from_agent::Saved>(control) != nullptr) co_return std::nullopt;
    if (const auto* dying = std::get_if<door::from_agent::Dying>(control)) co_return clip(dying->cause, 500);
  }
  const std::string cause = co_await sandbox.explain_loss();
  co_return "The sandbox " + cause + ".";
}

// Starts a sandbox as the gateway would, which tries the backend, the image, the door and Chromium.
Task<> check_sandbox(Parts& parts, Findings& findings) {
  std::vector<std::string> failures;
  for (auto& backend : parts.make_backends()) {
    const Backend& tried = *backend;
    std::vector<std::unique_ptr<Backend>> only;
    only.push_back(std::move(backend));
    const auto launcher = make_launcher(parts.executor, std::move(only), parts.door_services(), parts.outputs,
                                        parts.config.browser.setup);
    // A Pod that finds no node would otherwise be waited for.
    std::stop_source stop;
    std::optional<Error> obstacle;
    const StartWatch watch{stop.get_token(), [&](const std::optional<Error>& delay) {
                             if (!delay || delay->code() != ErrorCode::kNoCapacity) return;
                             obstacle = delay;
                             stop.request_stop();
                           }};
    std::optional<std::string> display_fault;
    try {
      const auto sandbox = co_await launcher->launch(SandboxKind::kBrowser, watch);
      display_fault = co_await try_full_display(*sandbox, parts.config.browser.setup);
      co_await sandbox->destroy();
    } catch (const Error& problem) {
      failures.push_back(obstacle.value_or(problem).message());
      continue;
    }
    for (const std::string& failure : failures) findings.note("backend", failure);
    findings.ok("backend", "A sandbox started on " + tried.name() + ", and reached its door.");
    for (const std::string& missing : tried.missing_limits())
      findings.note("backend", "A limit could not be applied: " + missing);
    if (tried.name() != "bubblewrap")
      findings.ok("image", parts.config.sandbox.image + " has an agent of this version.");
    findings.ok("browser", "Chromium started in it.");
    if (display_fault) {
      findings.note("display", R"(Sessions with "display": "full" will fail. )" + *display_fault);
    } else {
      findings.ok("display", "The full Chromium started on a virtual screen.");
    }
    co_return;
  }
  for (const std::string& failure : failures) {
    // The network policy lets Pods reach only the door's port, which a running gateway holds.
    if (parts.config.sandbox.is_on_cluster() && failure.find("already in use") != std::string::npos) {
      findings.note("backend",
                    "Not checked. If this gateway is running now, /readyz has the answer. " + failure);
    } else {
      findings.fault("backend", failure);
    }
  }
}

struct ProbeAnswer {
  int status = 0;
  std::string body;  // its start, quoted and free of the key
  bool checks_key_and_model = false;
};

// Sends the dialect's probes in order, until the provider knows one's path.
Task<ProbeAnswer> probe_provider(Providers& providers, const ModelName& model) {
  ProbeAnswer answer;
  const std::vector<ProviderProbe> probes = providers.dialect_of(model.provider).probes(model.name);
  for (const ProviderProbe& probe : probes) {
    net::HttpCall call = providers.call_to(model.provider, probe.request);
    call.idle_limit = seconds(20);
    const auto reply = co_await providers.send(std::move(call));
    const std::string body = co_await reply->read_all(std::size_t{1024} * 1024);
    answer = {reply->head().status, quote(replace_all(body, providers.key_of(model.provider), "[key]"), 300),
              probe.checks_key_and_model};
    if (answer.status != 404 && answer.status != 405) break;
  }
  co_return answer;
}

Task<> check_provider(Parts& parts, Findings& findings) {
  const ModelName model = parts.config.resolve_model("");
  for (const auto& [name, provider] : parts.config.providers) {
    if (!parts.providers.is_usable(name))
      findings.note("provider", fmt::format("{} has no key, so only direct intents can use it. {}", name,
                                            how_to_set_key(name)));
  }
  if (!parts.providers.is_usable(model.provider)) co_return;
  if (!parts.ledger->price_of(model))
    findings.note("provider",
                  fmt::format("{0} has no price, so limits in dollars refuse it. Add [prices.{0}].",
                              quote(model.text())));
  const std::string setting = fmt::format("[providers.{}] url", model.provider);
  try {
    const ProbeAnswer answer = co_await probe_provider(parts.providers, model);
    const int status = answer.status;
    const std::string said = fmt::format("{} answered {}: {}. ", model.provider, status, answer.body);
    if (status == 200) {
      findings.ok("provider", answer.checks_key_and_model
                                  ? fmt::format("{} takes the key and knows {}.", model.provider, model.name)
                                  : fmt::format("{} answers.", model.provider));
    } else if (status == 401 || status == 403) {
      findings.fault("provider", said + "The key is refused. " + how_to_set_key(model.provider));
    } else if (status == 429 || status >= 500) {
      findings.fault("provider", said + "Try again later.");
    } else {
      findings.fault("provider", said + "Check [model] default, " + setting + " and [network].");
    }
  } catch (const Error& problem) {
    findings.fault("provider",
                   fmt::format("{} did not answer: {}. Check {}, and [network] proxy and ca_file.",
                               model.provider, problem.what(), setting));
  }
}

Task<> check_all(Executor executor, const Config& config, const Environment& environment,
                 Findings& findings) {
  const Secrets secrets = check_secrets(config, environment, findings);
  const fs::path scratch = check_data_folder(config.server.data_dir, findings) / new_id("doctor");
  const OnExit tidy([&scratch] {
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
  });
  check_address(executor, config.server, findings);
  check_certificate(config.server, findings);
  const DataFolder data(scratch);
  Parts parts(executor, config, data, secrets);
  co_await check_sandbox(parts, findings);
  co_await check_provider(parts, findings);
}

}  // namespace

bool doctor(const std::function<Config()>& read_config, const Environment& environment, std::ostream& out) {
  spdlog::set_level(spdlog::level::off);
  std::signal(SIGPIPE, SIG_IGN);
  Findings findings(out);
  try {
    const Config config = read_config();
    findings.ok("config", "Every key is known, and every value is valid.");
    run_loop(
        [&](Executor executor) { return check_all(std::move(executor), config, environment, findings); });
  } catch (const Error& problem) {
    findings.fault("config", problem.message());
  }
  return findings.healthy();
}

}  // namespace glovebox::gateway

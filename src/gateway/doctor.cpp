#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/gateway.hpp"
#include "glovebox/protocol/messages.hpp"
#include "reloading.hpp"
#include "store/postgres/postgres_storage.hpp"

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

void check_database(const Config& config, const Secrets& secrets, Findings& findings) {
  try {
    findings.ok("database", check_postgres({config.storage.postgres, secrets.postgres_password},
                                           Sealer(secrets.storage_key)));
  } catch (const Error& problem) {
    findings.fault("database", problem.message());
  }
}

// No session has the number 0.
Task<> check_files(Parts& parts, const Config& config, const Secrets& secrets, Findings& findings) {
  try {
    const auto blobs = open_blob_store(config, secrets, parts.data.path(), *parts.http, parts.outbound, true);
    const std::vector<std::string> written = {new_id("doctor")};
    const std::vector<std::string> names = co_await blobs->add(0, written);
    const std::vector<std::string> read = co_await blobs->read(0, names, 1000);
    co_await blobs->remove_all(0);
    if (read != written) throw Error(ErrorCode::kStorageFailed, "A file that was written did not read back.");
    findings.ok("files", "A file was written, read, listed and removed.");
  } catch (const Error& problem) {
    findings.fault("files", problem.message());
  }
}

Task<> check_company(Parts& parts, Findings& findings) {
  try {
    const std::size_t count = co_await parts.company.fetch_keys();
    findings.ok("oidc", fmt::format("The provider answers, and has {} keys for signatures.", count));
  } catch (const Error& problem) {
    findings.fault("oidc", problem.message());
  }
}

Task<> check_models(Parts& parts, Findings& findings) {
  const std::vector<ModelFinding> tried = co_await parts.model_check.run(Caller(), std::stop_token());
  for (const ModelFinding& finding : tried) {
    const std::string text = finding.model.text() + ": " + finding.message;
    if (finding.verdict == ModelFinding::Verdict::kWorks) findings.ok("provider", text);
    if (finding.verdict == ModelFinding::Verdict::kUntried) findings.note("provider", text);
    if (finding.verdict == ModelFinding::Verdict::kFails) findings.fault("provider", text);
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
  // The probe's sessions and usage must not reach the real data.
  Config apart = config;
  apart.storage = {};
  apart.s3 = {};
  Parts parts(executor, apart, data, secrets);
  if (config.storage.is_shared()) check_database(config, secrets, findings);
  if (!config.s3.url.empty() || !config.storage.files_dir.empty())
    co_await check_files(parts, config, secrets, findings);
  if (parts.company.is_set()) co_await check_company(parts, findings);
  co_await check_sandbox(parts, findings);
  co_await check_models(parts, findings);
}

}  // namespace

bool doctor(const std::function<Config()>& read_config, const Environment& environment, std::ostream& out) {
  spdlog::set_level(spdlog::level::off);
  std::signal(SIGPIPE, SIG_IGN);
  Findings findings(out);
  try {
    const Config config = read_config();
    findings.ok("config", "Every key is known, and every value is valid.");
    for (const std::string& warning : config.warnings) findings.note("config", warning);
    run_loop(
        [&](Executor executor) { return check_all(std::move(executor), config, environment, findings); });
  } catch (const Error& problem) {
    findings.fault("config", problem.message());
  }
  return findings.healthy();
}

}  // namespace glovebox::gateway

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/url.hpp"
#include "glovebox/gateway/config/prices.hpp"
#include "glovebox/net/host_list.hpp"
#include "glovebox/protocol/browser_setup.hpp"

// One struct for each section of the settings, whose initial values are the defaults. In a Config from
// parse_config, every value is within its range. docs/configuration.md explains each key.
namespace glovebox::gateway {

using Environment = std::map<std::string, std::string>;

inline constexpr int kMostSteps = 1000;
inline constexpr double kLongestTurnSeconds = 86400;

// [server]: where the gateway listens and keeps its data, and how clients reach it.
struct ServerConfig {
  HostPort listen{"127.0.0.1", 8787};
  std::filesystem::path data_dir;
  std::filesystem::path secrets_dir = "/run/secrets";
  std::vector<std::string> allowed_origins;
  bool allow_extension = true;
  std::vector<IpRange> trusted_proxies;
  std::string base_path;   // empty, or like "/glovebox"
  std::string public_url;  // empty, or with the base path and no last slash
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  std::string log_level = "info";
  std::string log_format = "text";
  int max_connections = 16384;
  double drain_s = 15;

  // The scheme, host and port of public_url.
  [[nodiscard]] std::string public_origin() const {
    return public_url.substr(0, public_url.size() - std::min(public_url.size(), base_path.size()));
  }
  // A route's path, as a client must ask for it.
  [[nodiscard]] std::string link_to(const std::string& path) const {
    return public_origin() + base_path + path;
  }
};

// [storage]: where data is kept, how durable a commit is, and how long sessions are kept.
struct StorageConfig {
  std::string sync = "normal";
  double retention_s = 0;
  std::string postgres;             // a URL with no password, or empty for SQLite
  std::filesystem::path files_dir;  // empty for files/ in the data folder

  [[nodiscard]] bool syncs_each_commit() const { return sync == "full"; }
  [[nodiscard]] bool is_shared() const { return !postgres.empty(); }
};

// [s3]: a bucket for the files, if it has a url.
struct S3Config {
  std::string url;
  std::string bucket;
  std::string region = "us-east-1";
};

// [cluster]: this gateway among the replicas of one PostgreSQL.
struct ClusterConfig {
  std::string url;  // empty for the address that it listens on
  double lease_s = 10;
};

// [model]: the defaults for model calls.
struct ModelConfig {
  std::string default_model = "claude-sonnet-5-6";
  std::vector<std::string> fallback;
  std::string embeddings;  // a model of an OpenAI-style /embeddings, or empty
  std::string instructions;
  std::string effort;  // empty for each model's own default
  int max_tokens = 16000;
  int context_tokens = 100000;
  int max_retries = 4;
  double stall_s = 300;  // long, as a model that hides its thinking sends only pings meanwhile
};

// One [providers.NAME]. Its `api` names a dialect that exists.
struct ProviderConfig {
  std::string api = "anthropic";
  std::string url;
  std::map<std::string, std::string> headers;  // in a value, {{NAME}} stands for that secret
  bool vision = true;
  int max_tokens = 0;  // these two are as in [model] where they are 0
  int context_tokens = 0;
};

// [sandbox]: the backend, the size of the pool, and each sandbox's limits.
struct SandboxConfig {
  std::string backend = "auto";
  std::string image = "glovebox-sandbox:" GLOVEBOX_VERSION;
  int warm = 2;
  int max = 32;
  int max_tabs = 256;
  double idle_s = 300;
  int memory_mb = 1024;
  double cpus = 2;
  int max_processes = 512;
  int queue = 64;
  double queue_s = 60;
  int max_resumes = 20;
  std::filesystem::path docker_socket = "/var/run/docker.sock";
  std::filesystem::path chromium = "/usr/lib/chromium/chromium-headless-shell";
  std::filesystem::path full_chromium = "/usr/lib/chromium/chromium";
  std::filesystem::path agent;  // if empty, these are looked for beside the gateway's program
  std::map<std::string_view, std::filesystem::path> engine_programs;  // by the engine's name in kEngines

  [[nodiscard]] bool is_on_cluster() const { return backend == "kubernetes"; }
};

// [browser]: what a session's browser has where the session asks for nothing else.
struct BrowserConfig {
  BrowserSetup setup;  // warm sandboxes start with it
  std::string proxy;   // empty, or the name of one of Config::proxies
};

// [kubernetes]: how to reach the cluster, and what a sandbox's Pod asks of it.
struct KubernetesConfig {
  std::string url;  // in a Pod, these four default to those of its service account
  std::filesystem::path token_file;
  std::filesystem::path ca_file;
  std::string namespace_name;
  std::string door_host;
  std::string door_bind;
  int door_port = 8788;
  int probe_port = 8789;
  bool accept_open_network = false;
  std::string owner_name;  // of the gateway's own Pod, or empty
  std::string owner_uid;
  std::string runtime_class;
  std::string seccomp_profile;
  std::map<std::string, std::string> node_selector;
  std::vector<std::string> tolerations;
  std::vector<std::string> image_pull_secrets;
  double request_cpus = 0.1;
  int request_memory_mb = 256;
  double start_s = 300;
  int deadline_s = 86400;
};

// [egress]: the servers that any sandbox may reach. A private address needs an entry in allow_private.
struct EgressConfig {
  HostList allow{{"*"}};
  HostList allow_private;
  std::string localhost = "127.0.0.1";
};

// [network]: the proxy and the extra certificates for the gateway's outgoing connections.
struct NetworkConfig {
  std::optional<HostPort> proxy;
  HostList no_proxy;
  std::filesystem::path ca_file;
};

// One [proxies.NAME]: an HTTP proxy that a session may choose for its pages and commands.
struct ProxyConfig {
  HostPort address;
};

// What one key, or one subject of a key, may use. 0 is no limit.
struct Tier {
  int requests_per_minute = 600;
  int max_sessions = 0;
  int max_streams = 12000;
  double tokens_per_day = 0;
  double tokens_per_month = 0;
  double usd_per_day = 0;
  double usd_per_month = 0;
  int max_steps = 150;
  double timeout_s = 1800;
  double max_cost_usd = 0;
  double storage_mb = 0;
};

// [limits]: the gateway-wide limits, and the Tier for keys that name no tier.
struct LimitsConfig : Tier {
  int file_mb = 64;
  int workspace_mb = 512;
  int failed_sign_ins_per_minute = 20;
  int audit_entries = 20000;
};

// [approvals]: how long an approval and a question wait, and the words that make a control risky.
struct ApprovalsConfig {
  double timeout_s = 300;
  double question_timeout_s = 1800;
  std::vector<std::string> risky_names = {"buy",       "purchase",    "pay",       "checkout",
                                          "check out", "place order", "order now", "send",
                                          "transfer",  "delete",      "remove"};
};

// [oidc]: a company's identity provider, whose users are subjects of one key. It is off without an issuer.
struct OidcConfig {
  std::string issuer;
  std::string audience;
  std::string key_id;
  std::string client_id;  // of a public client, for the console's sign-in
  std::string scope = "openid";
};

// A model and its provider. One from Config::resolve_model names a provider that is configured.
struct ModelName {
  std::string provider;
  std::string name;

  // "NAME" is Anthropic's, and any other is "PROVIDER/NAME".
  static ModelName from_text(const std::string& text) {
    const auto slash = text.find('/');
    return {slash == std::string::npos ? "anthropic" : text.substr(0, slash), text.substr(slash + 1)};
  }
  [[nodiscard]] std::string text() const { return provider == "anthropic" ? name : provider + "/" + name; }
  bool operator==(const ModelName&) const = default;
};

// All the settings. It holds no secret: those are in Secrets.
struct Config {
  ServerConfig server;
  StorageConfig storage;
  S3Config s3;
  ClusterConfig cluster;
  ModelConfig model;
  std::map<std::string, ProviderConfig> providers = {{"anthropic", {.url = "https://api.anthropic.com"}}};
  Tariffs prices;  // the operator's, which come before the built-in ones
  SandboxConfig sandbox;
  BrowserConfig browser;
  KubernetesConfig kubernetes;
  EgressConfig egress;
  NetworkConfig network;
  std::map<std::string, ProxyConfig> proxies;
  LimitsConfig limits;
  std::map<std::string, Tier> tiers;
  ApprovalsConfig approvals;
  OidcConfig oidc;
  std::vector<std::string> warnings;  // of what is valid, and probably not what was meant

  // "NAME" or "PROVIDER/NAME"; empty is the default. Throws invalid_request for an unknown provider.
  [[nodiscard]] ModelName resolve_model(const std::string& model) const;
  // Throws invalid_request, and lists the names, unless there is a [proxies.NAME].
  void require_proxy(const std::string& name) const;
  [[nodiscard]] int max_tokens_of(const ModelName& name) const;
  [[nodiscard]] int context_tokens_of(const ModelName& name) const;
  // How long a session can be between two replicas: one drains, or its lease runs out.
  [[nodiscard]] double longest_handover_s() const { return server.drain_s + 2 * cluster.lease_s + 10; }
  // The default, and then each fallback once.
  [[nodiscard]] std::vector<ModelName> usual_models() const;
  // Null for a model that has no price.
  [[nodiscard]] const Tariff* tariff_of(const ModelName& name) const;
};

// The values that a provider's `api` may have. The models' part knows them, as dialect_names().
using ProviderApis = std::vector<std::string_view>;

// Defaults, then the TOML text, then GLOVEBOX_<SECTION>_<KEY>. `source` names the text in errors.
// Throws an Error with the place, the cause and the cure.
Config parse_config(std::string_view toml_text, const std::string& source, const Environment& environment,
                    const ProviderApis& apis);

// Providers name their own levels, so only its form is checked. Empty is the model's default. Throws
// invalid_request.
std::string checked_effort(std::string_view effort);

// A text file as people save it: UTF-8 or UTF-16, with or without a BOM.
std::string read_text_file(const std::filesystem::path& path);

}  // namespace glovebox::gateway

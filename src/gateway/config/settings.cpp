#include "settings.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/regions.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/protocol/engines.hpp"

namespace glovebox::gateway {
namespace {

using Kind = Setting::Kind;
using Strings = std::vector<std::string>;

Setting text(std::string key, const std::function<void(const std::string&)>& take) {
  return {std::move(key), Kind::kText, [take](const Fields& fields, const std::string& name) {
            const std::string value = fields.string(name).value_or("");
            fields.blame(name, [&] { take(value); });
          }};
}

Setting list(std::string key, const std::function<void(const Strings&)>& take) {
  return {std::move(key), Kind::kList, [take](const Fields& fields, const std::string& name) {
            const Strings value = fields.strings(name).value_or(Strings());
            fields.blame(name, [&] { take(value); });
          }};
}

template <typename Target>
Setting word(std::string key, Target& target) {
  return {std::move(key), Kind::kText, [&target](const Fields& fields, const std::string& name) {
            target = fields.required_string(name);
          }};
}

Setting choice(std::string key, std::string& target, const std::vector<std::string_view>& choices) {
  return {std::move(key), Kind::kText, [&target, choices](const Fields& fields, const std::string& name) {
            target = fields.choice(name, choices).value_or(target);
          }};
}

Setting integer(std::string key, int& target, int least, int most) {
  return {std::move(key), Kind::kNumber, [=, &target](const Fields& fields, const std::string& name) {
            target = fields.integer(name, least, most).value_or(target);
          }};
}

Setting number(std::string key, double& target, double least, double most) {
  return {std::move(key), Kind::kNumber, [=, &target](const Fields& fields, const std::string& name) {
            target = fields.number(name, least, most).value_or(target);
          }};
}

Setting flag(std::string key, bool& target) {
  return {std::move(key), Kind::kFlag, [&target](const Fields& fields, const std::string& name) {
            target = fields.boolean(name).value_or(target);
          }};
}

Setting hosts(std::string key, HostList& target) {
  return list(std::move(key), [&target](const Strings& entries) { target = HostList(entries); });
}

std::optional<HostPort> proxy_address(const std::string& value, const std::string& name) {
  if (value.empty()) return std::nullopt;
  if (value.find('@') != std::string::npos)
    throw invalid_request("it holds a password. Put USER:PASSWORD in the secret " + proxy_secret_name(name) +
                          ".");
  const std::string url = value.find("://") == std::string::npos ? "http://" + value : value;
  if (!url.starts_with("http://")) throw invalid_request("write it like http://proxy.example.com:3128.");
  return split_url(url).server;
}

std::vector<IpRange> ranges(const Strings& values) {
  std::vector<IpRange> parsed;
  for (const std::string& value : values) {
    const auto range = IpRange::parse(value);
    if (!range) throw invalid_request(quote(value) + " is not an address or a range, like 10.0.0.0/8.");
    parsed.push_back(*range);
  }
  return parsed;
}

HostPort listen_address(const std::string& value) {
  HostPort address =
      parse_host_port(value.starts_with(':') && !value.starts_with("::") ? "0.0.0.0" + value : value, 8787);
  if (address.host == "localhost") address.host = "127.0.0.1";
  if (!IpAddress::parse(address.host))
    throw invalid_request("write an IP address and a port, like 127.0.0.1:8787.");
  return address;
}

Strings origins(const Strings& values) {
  Strings checked;
  for (std::string_view origin : values) {
    if (origin.ends_with('/')) origin.remove_suffix(1);
    const auto scheme_end = origin.find("://");
    if (scheme_end == std::string_view::npos ||
        origin.find_first_of("*/", scheme_end + 3) != std::string_view::npos) {
      throw invalid_request(quote(origin) +
                            " is refused. Name each origin in full, like https://app.example.com.");
    }
    checked.push_back(to_lower(origin));
  }
  return checked;
}

std::string provider_url(const std::string& value) {
  std::string url = normalize_url(value);
  if (url.find('@') < url.find('/', url.find("://") + 3)) {
    throw invalid_request("it holds a password. Secrets belong in the secrets folder.");
  }
  const std::string query = url.substr(std::min(url.find('?'), url.size()));
  url.resize(url.size() - query.size());
  while (url.ends_with('/')) url.pop_back();
  return url + query;
}

void vet_header(const std::string& name, const Json& value) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '-' || byte == '_';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    throw invalid_request(quote(name) +
                          " is not a header's name, which has only letters, digits and dashes.");
  for (const char* own : {"Host", "Content-Length", "Content-Type", "Transfer-Encoding", "Accept-Encoding"}) {
    if (equals_ignoring_case(name, own))
      throw invalid_request(name + " is the gateway's to set. Leave it out.");
  }
  const auto is_printable = [](unsigned char byte) { return byte >= 0x20 && byte < 0x7F; };
  if (!value.is_string() || !std::ranges::all_of(value.get_ref<const std::string&>(), is_printable))
    throw invalid_request("the value of " + name + " must be one line of ASCII text, in double quotes.");
  with_secrets(value.get_ref<const std::string&>(), [](const std::string& secret) { return secret; });
}

Setting headers(std::string key, std::map<std::string, std::string>& target) {
  return {std::move(key), Kind::kTable, [&target](const Fields& fields, const std::string& name) {
            const Json* table = fields.find(name);
            if (table == nullptr || !table->is_object())
              throw fields.error(
                  name, R"(must be a table, like { X-Example = "value" }, or in a variable a JSON object.)");
            target.clear();
            for (const auto& header : table->items()) {
              fields.blame(name, [&header] { vet_header(header.key(), header.value()); });
              target[header.key()] = header.value();
            }
          }};
}

std::string base_path(std::string path) {
  while (path.ends_with('/')) path.pop_back();
  if (!path.empty() && !path.starts_with('/')) path.insert(0, "/");
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("/-_.~").find(static_cast<char>(byte)) != std::string::npos;
  };
  if (!std::ranges::all_of(path, is_plain) || path.find("//") != std::string::npos ||
      path.find("/.") != std::string::npos)
    throw invalid_request("write a path of letters, digits and dashes, like /glovebox.");
  // A request may come with the base path or without it, so it must not be the start of a route.
  const std::string first = path.substr(0, path.find('/', 1));
  for (const char* taken :
       {"/api", "/run", "/stream", "/mcp", "/metrics", "/healthz", "/readyz", "/static", "/openapi.json"}) {
    if (first == taken)
      throw invalid_request(first + " is one of the gateway's routes. Choose another path.");
  }
  return path;
}

// As a browser writes an origin: in lower case, and without the scheme's usual port.
std::string public_url(const std::string& value) {
  if (value.empty()) return "";
  const std::string lower = to_lower(value);
  const bool is_https = lower.starts_with("https://");
  if ((!is_https && !lower.starts_with("http://")) || value.find_first_of("@?#") != std::string::npos)
    throw invalid_request("write it like https://example.com/glovebox.");
  std::ignore = split_url(normalize_url(value));
  const std::size_t path_at = std::min(value.find('/', value.find("//") + 2), value.size());
  std::string origin = lower.substr(0, path_at);
  if (origin.ends_with(is_https ? ":443" : ":80")) origin.resize(origin.rfind(':'));
  return origin + base_path(value.substr(path_at));
}

void add_tier(const std::string& section, Tier& tier, std::vector<Setting>& settings) {
  settings.insert(settings.end(),
                  {integer(section + ".requests_per_minute", tier.requests_per_minute, 0, 100000000),
                   integer(section + ".max_sessions", tier.max_sessions, 0, 1000000),
                   integer(section + ".max_streams", tier.max_streams, 0, 1000000),
                   number(section + ".tokens_per_day", tier.tokens_per_day, 0, 1e15),
                   number(section + ".tokens_per_month", tier.tokens_per_month, 0, 1e15),
                   number(section + ".usd_per_day", tier.usd_per_day, 0, 1e9),
                   number(section + ".usd_per_month", tier.usd_per_month, 0, 1e9),
                   integer(section + ".max_steps", tier.max_steps, 1, kMostSteps),
                   number(section + ".timeout_s", tier.timeout_s, 0.01, kLongestTurnSeconds),
                   number(section + ".max_cost_usd", tier.max_cost_usd, 0, 1e9),
                   number(section + ".storage_mb", tier.storage_mb, 0, 1e12)});
}

void add_price(const std::string& section, Price& price, std::vector<Setting>& settings) {
  settings.insert(settings.end(), {number(section + ".input", price.input, 0, 1e6),
                                   number(section + ".output", price.output, 0, 1e6),
                                   number(section + ".cache_read", price.cache_read, 0, 1e6),
                                   number(section + ".cache_write", price.cache_write, 0, 1e6)});
}

void add_named_sections(Config& config, const ProviderApis& apis, std::vector<Setting>& settings) {
  for (auto& [name, tier] : config.tiers) add_tier("tiers." + name, tier, settings);
  for (auto& [name, provider] : config.providers) {
    settings.push_back(choice("providers." + name + ".api", provider.api, apis));
    settings.push_back(headers("providers." + name + ".headers", provider.headers));
    settings.push_back(flag("providers." + name + ".vision", provider.vision));
    settings.push_back(integer("providers." + name + ".max_tokens", provider.max_tokens, 1, 1000000));
    settings.push_back(
        integer("providers." + name + ".context_tokens", provider.context_tokens, 4000, 10000000));
    settings.push_back(text("providers." + name + ".url",
                            [url = &provider.url](auto& value) { *url = provider_url(value); }));
  }
  for (auto& proxy : config.proxies) {
    settings.push_back(text("proxies." + proxy.first + ".url", [&proxy](const std::string& value) {
      proxy.second.address = proxy_address(value, proxy.first).value_or(HostPort());
    }));
  }
  for (auto& [name, tariff] : config.prices) {
    add_price("prices." + name, tariff.base, settings);
    for (auto& [size, price] : tariff.above)
      add_price("prices." + name + ".above." + std::to_string(size), price, settings);
  }
}

std::vector<Setting> server_settings(ServerConfig& server) {
  return {
      text("server.listen", [&server](const std::string& value) { server.listen = listen_address(value); }),
      word("server.data_dir", server.data_dir),
      word("server.secrets_dir", server.secrets_dir),
      list("server.allowed_origins",
           [&server](const Strings& values) { server.allowed_origins = origins(values); }),
      flag("server.allow_extension", server.allow_extension),
      list("server.trusted_proxies",
           [&server](const Strings& values) { server.trusted_proxies = ranges(values); }),
      text("server.base_path", [&server](const std::string& value) { server.base_path = base_path(value); }),
      text("server.public_url",
           [&server](const std::string& value) { server.public_url = public_url(value); }),
      text("server.tls_certificate", [&server](const std::string& value) { server.tls_certificate = value; }),
      text("server.tls_key", [&server](const std::string& value) { server.tls_key = value; }),
      choice("server.log_format", server.log_format, {"text", "json"}),
      choice("server.log_level", server.log_level, {"debug", "info", "warning", "error"}),
      integer("server.max_connections", server.max_connections, 1, 1000000),
      number("server.drain_s", server.drain_s, 0, kLongestTurnSeconds),
  };
}

template <typename Target>
Setting optional_word(std::string key, Target& target) {
  return text(std::move(key), [&target](const std::string& value) { target = value; });
}

Setting words(std::string key, Strings& target) {
  return list(std::move(key), [&target](const Strings& values) { target = values; });
}

Setting ip_address(std::string key, std::string& target) {
  return text(std::move(key), [&target](const std::string& value) {
    if (!value.empty() && !IpAddress::parse(value))
      throw invalid_request("write an IP address alone, like 10.0.0.5. A sandbox cannot look up names.");
    target = value;
  });
}

// The token would travel in clear, so plain HTTP is only for `kubectl proxy`.
std::string cluster_url(const std::string& value) {
  if (value.empty()) return "";
  std::string url = provider_url(value.find("://") == std::string::npos ? "https://" + value : value);
  if (!url.starts_with("https://") && !means_localhost(split_url(url).server.host))
    throw invalid_request("write it with https://, like https://10.0.0.1:6443.");
  return url;
}

std::pair<std::string, std::string> halves(const std::string& value, char separator, const char* form) {
  const std::size_t at = value.find(separator);
  if (at == 0 || at == std::string::npos)
    throw invalid_request(quote(value) + " is not of the form " + form + ".");
  return {std::string(trim(value.substr(0, at))), std::string(trim(value.substr(at + 1)))};
}

std::vector<Setting> kubernetes_settings(KubernetesConfig& cluster) {
  return {
      text("kubernetes.url", [&cluster](const std::string& value) { cluster.url = cluster_url(value); }),
      optional_word("kubernetes.token_file", cluster.token_file),
      optional_word("kubernetes.ca_file", cluster.ca_file),
      word("kubernetes.namespace", cluster.namespace_name),
      ip_address("kubernetes.door_host", cluster.door_host),
      ip_address("kubernetes.door_bind", cluster.door_bind),
      integer("kubernetes.door_port", cluster.door_port, 1, 65535),
      integer("kubernetes.probe_port", cluster.probe_port, 1, 65535),
      flag("kubernetes.accept_open_network", cluster.accept_open_network),
      text("kubernetes.owner",
           [&cluster](const std::string& value) {
             std::tie(cluster.owner_name, cluster.owner_uid) =
                 value.empty() ? std::pair(value, value) : halves(value, '/', "NAME/UID");
           }),
      optional_word("kubernetes.runtime_class", cluster.runtime_class),
      optional_word("kubernetes.seccomp_profile", cluster.seccomp_profile),
      list("kubernetes.node_selector",
           [&cluster](const Strings& values) {
             cluster.node_selector.clear();
             for (const std::string& value : values)
               cluster.node_selector.insert(halves(value, '=', "LABEL=VALUE"));
           }),
      words("kubernetes.tolerations", cluster.tolerations),
      words("kubernetes.image_pull_secrets", cluster.image_pull_secrets),
      number("kubernetes.request_cpus", cluster.request_cpus, 0.001, 1024),
      integer("kubernetes.request_memory_mb", cluster.request_memory_mb, 16, 1048576),
      number("kubernetes.start_s", cluster.start_s, 1, 3600),
      integer("kubernetes.deadline_s", cluster.deadline_s, 1, 31536000),
  };
}

std::string postgres_url(const std::string& value) {
  if (value.empty()) return "";
  if (!value.starts_with("postgresql://") && !value.starts_with("postgres://"))
    throw invalid_request("write it like postgresql://glovebox@db.example.com/glovebox.");
  const std::size_t user_at = value.find("://") + 3;
  const std::size_t user_end = value.rfind('@', value.find('?'));
  if ((user_end != std::string::npos && value.find(':', user_at) < user_end) ||
      value.find("password=") != std::string::npos)
    throw invalid_request("it holds a password. Put that in the secret postgres_password.");
  return value;
}

// With a scheme and a server, and no path.
std::string server_url(const std::string& value, const std::string& example) {
  if (value.empty()) return "";
  const std::string url = value.find("://") == std::string::npos ? "" : provider_url(value);
  if (url.empty() || split_url(url).target != "/")
    throw invalid_request("write it like " + example + ", with no path.");
  return url;
}

std::string s3_name(const std::string& value) {
  if (value.empty() || percent_encode(value) != value)
    throw invalid_request("write the name alone, of letters, digits, dots and dashes.");
  return value;
}

std::vector<Setting> storage_settings(Config& config) {
  return {
      choice("storage.sync", config.storage.sync, {"normal", "full"}),
      number("storage.retention_s", config.storage.retention_s, 0, 1e10),
      text("storage.postgres",
           [&config](const std::string& value) { config.storage.postgres = postgres_url(value); }),
      optional_word("storage.files_dir", config.storage.files_dir),
      text("s3.url",
           [&config](const std::string& value) {
             config.s3.url = server_url(value, "https://s3.eu-west-1.amazonaws.com");
           }),
      text("s3.bucket",
           [&config](const std::string& value) { config.s3.bucket = value.empty() ? "" : s3_name(value); }),
      text("s3.region", [&config](const std::string& value) { config.s3.region = s3_name(value); }),
      text("cluster.url",
           [&config](const std::string& value) {
             config.cluster.url = server_url(value, "http://10.0.0.5:8787");
           }),
      number("cluster.lease_s", config.cluster.lease_s, 1, 600),
  };
}

// Tokens name their issuer letter for letter, so it is kept as it was written.
std::string issuer_url(const std::string& value) {
  if (value.empty()) return "";
  const auto is_private = [](const HostPort& server) {
    const auto address = IpAddress::parse(server.host);
    return address ? !address->is_public() : is_local(server);
  };
  if (!value.starts_with("https://") &&
      !(value.starts_with("http://") && is_private(split_url(value).server)))
    throw invalid_request("write it with https://, exactly as the provider's tokens have it in \"iss\".");
  std::ignore = provider_url(value);
  return value;
}

std::vector<Setting> oidc_settings(OidcConfig& oidc) {
  return {text("oidc.issuer", [&oidc](const std::string& value) { oidc.issuer = issuer_url(value); }),
          optional_word("oidc.audience", oidc.audience), optional_word("oidc.key_id", oidc.key_id),
          optional_word("oidc.client_id", oidc.client_id), word("oidc.scope", oidc.scope)};
}

// Leaves the other coordinate as no number, until it too is read.
Setting coordinate(std::string key, std::optional<Geolocation>& place, double Geolocation::* part,
                   double most) {
  return {std::move(key), Kind::kNumber, [=, &place](const Fields& fields, const std::string& name) {
            if (!place) place = Geolocation{std::nan(""), std::nan("")};
            (*place).*part = fields.number(name, -most, most).value_or(0);
          }};
}

std::vector<Setting> browser_settings(BrowserConfig& browser) {
  BrowserSetup& setup = browser.setup;
  return {
      {"browser.display", Kind::kText,
       [&setup](const Fields& fields, const std::string& name) {
         setup.display =
             fields.choice(name, {"headless", "full"}) == "full" ? Display::kFull : Display::kHeadless;
       }},
      text("browser.locale", [&setup](const std::string& value) { setup.locale = checked_locale(value); }),
      text("browser.time_zone",
           [&setup](const std::string& value) { setup.time_zone = checked_time_zone(value); }),
      integer("browser.viewport.width", setup.viewport.width, Viewport::kShortestSide,
              Viewport::kLongestSide),
      integer("browser.viewport.height", setup.viewport.height, Viewport::kShortestSide,
              Viewport::kLongestSide),
      coordinate("browser.geolocation.latitude", setup.geolocation, &Geolocation::latitude, 90),
      coordinate("browser.geolocation.longitude", setup.geolocation, &Geolocation::longitude, 180),
      optional_word("browser.proxy", browser.proxy),
  };
}

}  // namespace

std::vector<Setting> settings_of(Config& config, const ProviderApis& apis) {
  SandboxConfig& sandbox = config.sandbox;
  std::vector<Setting> settings = {
      word("model.default", config.model.default_model),
      integer("model.max_tokens", config.model.max_tokens, 1, 1000000),
      words("model.fallback", config.model.fallback),
      optional_word("model.embeddings", config.model.embeddings),
      optional_word("model.instructions", config.model.instructions),
      text("model.effort",
           [&config](const std::string& value) { config.model.effort = checked_effort(value); }),
      integer("model.context_tokens", config.model.context_tokens, 4000, 10000000),
      integer("model.max_retries", config.model.max_retries, 0, 20),
      number("model.stall_s", config.model.stall_s, 0.01, 3600),
      choice("sandbox.backend", sandbox.backend, {"auto", "docker", "bubblewrap", "kubernetes"}),
      word("sandbox.image", sandbox.image),
      integer("sandbox.warm", sandbox.warm, 0, 10000),
      integer("sandbox.max", sandbox.max, 1, 10000),
      integer("sandbox.max_tabs", sandbox.max_tabs, 1, 100000),
      number("sandbox.idle_s", sandbox.idle_s, 0, 604800),
      integer("sandbox.memory_mb", sandbox.memory_mb, 64, 1048576),
      number("sandbox.cpus", sandbox.cpus, 0.05, 1024),
      integer("sandbox.max_processes", sandbox.max_processes, 32, 1000000),
      integer("sandbox.queue", sandbox.queue, 0, 100000),
      number("sandbox.queue_s", sandbox.queue_s, 0.01, 3600),
      integer("sandbox.max_resumes", sandbox.max_resumes, 0, 100),
      word("sandbox.docker_socket", sandbox.docker_socket),
      word("sandbox.chromium", sandbox.chromium),
      word("sandbox.full_chromium", sandbox.full_chromium),
      word("sandbox.agent", sandbox.agent),
      hosts("egress.allow", config.egress.allow),
      hosts("egress.allow_private", config.egress.allow_private),
      text("egress.localhost",
           [&config](const std::string& value) { config.egress.localhost = parse_host_port(value, 0).host; }),
      text("network.proxy",
           [&config](const std::string& value) { config.network.proxy = proxy_address(value, ""); }),
      hosts("network.no_proxy", config.network.no_proxy),
      optional_word("network.ca_file", config.network.ca_file),
      number("approvals.timeout_s", config.approvals.timeout_s, 0.01, kLongestTurnSeconds),
      number("approvals.question_timeout_s", config.approvals.question_timeout_s, 0.01, kLongestTurnSeconds),
      words("approvals.risky_names", config.approvals.risky_names),
      integer("limits.failed_sign_ins_per_minute", config.limits.failed_sign_ins_per_minute, 0, 10000),
      integer("limits.audit_entries", config.limits.audit_entries, 1, 100000000),
      integer("limits.file_mb", config.limits.file_mb, 1, 1048576),
      integer("limits.workspace_mb", config.limits.workspace_mb, 1, 1048576),
  };
  for (const auto& [engine, program] : kEngines) {
    if (program) settings.push_back(word(std::string(program->setting), sandbox.engine_programs[engine]));
  }
  std::ranges::move(server_settings(config.server), std::back_inserter(settings));
  std::ranges::move(storage_settings(config), std::back_inserter(settings));
  std::ranges::move(kubernetes_settings(config.kubernetes), std::back_inserter(settings));
  std::ranges::move(browser_settings(config.browser), std::back_inserter(settings));
  std::ranges::move(oidc_settings(config.oidc), std::back_inserter(settings));
  add_tier("limits", config.limits, settings);
  add_named_sections(config, apis, settings);
  return settings;
}

std::string variable_spelling(std::string_view key) {
  std::string spelled;
  for (const unsigned char byte : key)
    spelled += std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
  return spelled;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/config/config.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "glovebox/base/files.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "settings.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::string_view kVariablePrefix = "GLOVEBOX_";

Error config_error(const std::string& place, const std::string& problem) {
  return {ErrorCode::kInvalidConfig, place + ": " + problem};
}

std::string variable_or_empty(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

constexpr std::string_view kWhereSecretsGo =
    "A secret is never a setting: it is a file in the secrets folder, or the variable "
    "GLOVEBOX_SECRET_<NAME>.";

bool looks_like_key(const Json& value) {
  if (value.is_structured()) return std::any_of(value.begin(), value.end(), looks_like_key);
  std::string text = value.is_string() ? value.get<std::string>() : "";
  if (text.starts_with("Bearer ")) text.erase(0, std::size("Bearer"));
  return text.size() >= 20 && (text.starts_with("sk-") || text.starts_with("gbx_"));
}

Json without_padding(Json value) {
  if (value.is_string()) return trim_pasted(value.get_ref<const std::string&>());
  if (value.is_structured()) {
    for (Json& item : value) item = without_padding(std::move(item));
  }
  return value;
}

void apply(const Setting& setting, Json value, const std::string& place) {
  if (looks_like_key(value))
    throw config_error(place,
                       fmt::format("the value of {} looks like a key. {}", setting.key, kWhereSecretsGo));
  // Only the model's instructions are prose, in which a space or a quote may be meant.
  if (setting.key != "model.instructions") value = without_padding(std::move(value));
  const Json object = {{setting.key, std::move(value)}};
  try {
    setting.read(Fields(object, {setting.key}), setting.key);
  } catch (const Error& problem) {
    throw config_error(place, problem.message());
  }
}

Error unknown_key(const std::string& key, const std::vector<std::string>& known, const std::string& place) {
  for (const char* ending : {"key", "secret", "token", "password", "credentials"}) {
    if (to_lower(key).ends_with(ending))
      return config_error(place, fmt::format("{} is an unknown key. {}", quote(key), kWhereSecretsGo));
  }
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  return config_error(
      place, fmt::format("{} is an unknown key. Did you mean \"{}\"?", quote(key), nearest(key, candidates)));
}

Json toml_to_json(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point(); real != nullptr && !std::isnan(real->get()))
    return real->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (!node.is_array()) {
    Json members = Json::object();
    if (const auto* table = node.as_table()) {
      for (const auto& [name, inner] : *table) members[std::string(name.str())] = toml_to_json(inner);
    }
    return members;
  }
  Json items = Json::array();
  for (const toml::node& item : *node.as_array()) items.push_back(toml_to_json(item));
  return items;
}

void apply_table(const toml::table& table, const std::string& prefix, const std::vector<Setting>& settings,
                 const std::string& source) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    const std::string place = fmt::format("{}, line {}", source, node.source().begin.line);
    const auto setting = std::ranges::find(settings, key, &Setting::key);
    const auto is_inside = [&key](const Setting& known) { return known.key.starts_with(key + "."); };
    const toml::table* inner = node.as_table();
    if (setting != settings.end()) {
      apply(*setting, toml_to_json(node), place);
    } else if (inner != nullptr && (!inner->empty() || std::ranges::any_of(settings, is_inside))) {
      apply_table(*inner, key + ".", settings, source);
    } else {
      std::vector<std::string> known(settings.size());
      std::ranges::transform(settings, known.begin(), &Setting::key);
      throw unknown_key(key, known, place);
    }
  }
}

Json variable_value(Setting::Kind kind, std::string_view text) {
  // `docker run --env-file` and `set` in cmd.exe keep the quotes around a value.
  text = unquote(text);
  if (kind == Setting::Kind::kList) {
    if (Json written = try_parse_json(text); written.is_array()) return written;
    Json items = Json::array();
    for (const std::string_view item : split(text, ',')) {
      if (!unquote(item).empty()) items.push_back(unquote(item));
    }
    return items;
  }
  if (kind == Setting::Kind::kTable) {
    if (Json written = text.empty() ? Json::object() : try_parse_json(text); written.is_object())
      return written;
  }
  if (kind == Setting::Kind::kFlag && (text == "true" || text == "false")) return text == "true";
  const Json number = kind == Setting::Kind::kNumber ? try_parse_json(text) : Json();
  return number.is_number() ? number : Json(text);
}

std::vector<std::string> variables_of(const std::vector<Setting>& settings) {
  std::vector<std::string> names;
  names.reserve(settings.size());
  for (const Setting& setting : settings)
    names.push_back(std::string(kVariablePrefix) + variable_spelling(setting.key));
  return names;
}

// Kubernetes gives a Pod NAME_SERVICE_HOST, NAME_SERVICE_PORT… and NAME_PORT… for each Service beside it.
bool is_service_link(const std::string& name, const Environment& environment) {
  return std::ranges::any_of(std::array{"_SERVICE_", "_PORT"}, [&](const char* part) {
    const std::size_t end = name.find(part);
    return end != std::string::npos && environment.contains(name.substr(0, end) + "_SERVICE_HOST");
  });
}

void apply_environment(const Environment& environment, const std::vector<Setting>& settings) {
  const std::vector<std::string> known = variables_of(settings);
  for (const auto& [name, value] : environment) {
    const auto found = std::ranges::find(known, name);
    const std::string section = name.substr(0, name.find('_', kVariablePrefix.size()) + 1);
    if (found != known.end()) {
      const Setting& setting = settings[found - known.begin()];
      apply(setting, variable_value(setting.kind, value), name);
    } else if (!section.empty() && !is_service_link(name, environment) &&
               std::ranges::any_of(known, [&](auto& other) { return other.starts_with(section); })) {
      throw unknown_key(name, known, "In the environment");
    }
  }
}

// Those that read_secrets() looks for.
std::vector<std::string> secret_names(const Config& config) {
  std::vector<std::string> names = {"owner_key", "jwt_secret", "storage_key", proxy_secret_name("")};
  names.insert(names.end(), {"postgres_password", "s3_access_key", "s3_secret_key"});
  for (const auto& proxy : config.proxies) names.push_back(proxy_secret_name(proxy.first));
  for (const auto& [name, provider] : config.providers) {
    names.push_back(name + "_api_key");
    for (const auto& header : provider.headers)
      with_secrets(header.second, [&names](const std::string& secret) { return names.emplace_back(secret); });
  }
  return names;
}

// Only a warning, as a variable outside every section may be another program's.
void warn_of_unread_variables(Config& config, const Environment& environment,
                              const std::vector<Setting>& settings) {
  std::vector<std::string> known = variables_of(settings);
  known.insert(known.end(), {"GLOVEBOX_URL", "GLOVEBOX_KEY"});  // the command line's
  for (const std::string& secret : secret_names(config))
    known.push_back(fmt::format("{}SECRET_{}", kVariablePrefix, variable_spelling(secret)));
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(kVariablePrefix) || std::ranges::count(known, name) > 0 ||
        is_service_link(name, environment))
      continue;
    config.warnings.push_back(fmt::format("The variable {} is ignored, as nothing reads it. Did you mean {}?",
                                          quote(name), nearest(name, candidates)));
  }
}

// What an editor or a copy from a web page may have done to a line that does not parse.
std::string_view hint_for(std::string_view toml_text, std::size_t line_number) {
  const std::vector<std::string_view> lines = split(toml_text, '\n');
  const std::string_view line = lines.at(std::clamp<std::size_t>(line_number, 1, lines.size()) - 1);
  const auto has = [line](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (find_invalid_utf8(toml_text)) return ". Save the file as UTF-8.";
  if (has("“") || has("”") || has("‘") || has("’")) return ". The line has curly quotes. Use straight ones.";
  if (has("\u00A0") || has("\u200B") || has(kByteOrderMark))
    return ". The line has an invisible character, such as a no-break space. Type it again.";
  if (has("\\")) return ". Put a value that has backslashes in single quotes.";
  if (has("=") && !has("\"") && !has("'")) return ". Put text in double quotes.";
  return "";
}

// Providers, proxies and tiers have names of the operator's choosing, which must exist before their
// keys can. One that has a url may be named by that key's variable alone.
template <typename Section>
void declare_sections(std::map<std::string, Section>& sections, std::string_view group,
                      const toml::table& file, const Environment& environment) {
  if (const auto* named = file[group].as_table()) {
    for (const auto& entry : *named) sections.try_emplace(std::string(entry.first.str()));
  }
  const std::string start = fmt::format("{}{}_", kVariablePrefix, variable_spelling(group));
  constexpr std::string_view kEnd = "_URL";
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(start) || !name.ends_with(kEnd) || name.size() <= start.size() + kEnd.size())
      continue;
    const std::string spelled = name.substr(start.size(), name.size() - start.size() - kEnd.size());
    const auto is_it = [&spelled](const auto& section) {
      return variable_spelling(section.first) == spelled;
    };
    if (std::ranges::none_of(sections, is_it)) sections.try_emplace(to_lower(spelled));
  }
}

// A model that the file names starts from its built-in prices, and else from none. A variable can set only
// the price of a model that is known.
void declare_prices(Tariffs& prices, const toml::table& file, const Environment& environment,
                    const std::string& source) {
  const double unset = std::nan("");
  const Price none{unset, unset, unset, unset};
  const std::string start = std::string(kVariablePrefix) + "PRICES_";
  if (std::ranges::any_of(environment,
                          [&start](const auto& entry) { return entry.first.starts_with(start); }))
    prices = built_in_tariffs();
  const toml::table* named = file["prices"].as_table();
  if (named == nullptr) return;
  for (const auto& [key, node] : *named) {
    const std::string model(key.str());
    const auto known = built_in_tariffs().find(model);
    Tariff& tariff = prices[model] = known != built_in_tariffs().end() ? known->second : Tariff{none};
    const toml::table* tiers = toml::node_view<const toml::node>(node)["above"].as_table();
    if (tiers == nullptr) continue;
    for (const auto& tier : *tiers) {
      const auto size = parse_count(tier.first.str());
      if (!size) {
        throw config_error(fmt::format("{}, line {}", source, tier.second.source().begin.line),
                           "name a tier of prices by a number of tokens, as in above.200000.input = 4.");
      }
      tariff.above.try_emplace(*size, none);
    }
  }
}

void complete_prices(Config& config) {
  for (auto& [model, tariff] : config.prices) {
    for (const auto& [kind, amount] :
         {std::pair{"input", tariff.base.input}, {"output", tariff.base.output}}) {
      if (std::isnan(amount))
        config.warnings.push_back(fmt::format(
            "[prices.{0}] has no {1}, so those tokens count as free. Set {1}.", quote(model), kind));
    }
    tariff.fill_gaps();
  }
}

void complete_browser(const Config& config, const std::string& source) {
  for (const auto& [name, proxy] : config.proxies) {
    if (name.empty()) throw config_error(source, "one of the [proxies] has no name. Give it one.");
    if (proxy.address.host.empty())
      throw config_error(source, fmt::format("[proxies.{}] has no url. Give it one.", name));
  }
  const std::optional<Geolocation>& place = config.browser.setup.geolocation;
  if (place && (std::isnan(place->latitude) || std::isnan(place->longitude)))
    throw config_error("browser.geolocation", "latitude and longitude go together. Set both, or neither.");
  try {
    if (!config.browser.proxy.empty()) config.require_proxy(config.browser.proxy);
  } catch (const Error& problem) {
    throw config_error("browser.proxy", problem.message());
  }
}

void complete_server(ServerConfig& server) {
  if (server.tls_certificate.empty() != server.tls_key.empty())
    throw config_error("[server]", "tls_certificate and tls_key go together. Set both, or neither.");
  if (server.public_url.empty()) return;
  const std::size_t path_at = server.public_url.find('/', server.public_url.find("//") + 2);
  if (path_at == std::string::npos) {
    server.public_url += server.base_path;
  } else if (server.base_path.empty()) {
    server.base_path = server.public_url.substr(path_at);
  } else if (server.base_path != server.public_url.substr(path_at)) {
    throw config_error("[server]", "public_url has another path than base_path. Leave base_path out.");
  }
}

void complete_kubernetes(KubernetesConfig& cluster, const Environment& environment) {
  const std::filesystem::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  if (cluster.url.empty()) {
    const std::string host = variable_or_empty(environment, "KUBERNETES_SERVICE_HOST");
    const auto port = parse_count(variable_or_empty(environment, "KUBERNETES_SERVICE_PORT"));
    if (host.empty())
      throw config_error("[kubernetes]", "the gateway is not in a Pod, so set url, token_file and ca_file.");
    cluster.url = "https://" + HostPort{host, static_cast<std::uint16_t>(port.value_or(443))}.text();
    if (cluster.token_file.empty()) cluster.token_file = account / "token";
    if (cluster.ca_file.empty()) cluster.ca_file = account / "ca.crt";
    std::error_code unreadable;
    if (cluster.namespace_name.empty() && std::filesystem::exists(account / "namespace", unreadable))
      cluster.namespace_name = trim(read_file(account / "namespace"));
  }
  if (cluster.namespace_name.empty()) cluster.namespace_name = "glovebox";
  if (cluster.token_file.empty() && cluster.url.starts_with("https://"))
    throw config_error("[kubernetes]", "url needs token_file, which holds a service account's token.");
  if (cluster.door_host.empty() || cluster.door_host == "0.0.0.0" || cluster.door_host == "::" ||
      cluster.door_host == "::1" || cluster.door_host.starts_with("127."))
    throw config_error("[kubernetes]",
                       "set door_host to the IP address at which Pods reach this gateway. They cannot reach "
                       "its loopback or 0.0.0.0.");
  if (cluster.door_bind.empty()) cluster.door_bind = cluster.door_host;
  if (cluster.door_port == cluster.probe_port)
    throw config_error("[kubernetes]",
                       "door_port and probe_port must differ, as the policy blocks only one.");
}

void complete(Config& config, const std::string& source, const Environment& environment) {
  for (const auto& [name, provider] : config.providers) {
    if (provider.url.empty())
      throw config_error(source, fmt::format("[providers.{}] has no url. Give it one.", name));
  }
  const auto require_provider = [&config](const std::string& key, const std::string& model) {
    try {
      std::ignore = config.resolve_model(model);
    } catch (const Error& problem) {
      throw config_error(key, problem.message());
    }
  };
  complete_server(config.server);
  if (config.s3.url.empty() != config.s3.bucket.empty())
    throw config_error("[s3]", "it needs both url and bucket.");
  if (!config.s3.url.empty() && !config.storage.files_dir.empty())
    throw config_error("storage.files_dir", "[s3] takes its place. Remove one of them.");
  const OidcConfig& oidc = config.oidc;
  if (oidc.issuer.empty() != oidc.audience.empty() || oidc.issuer.empty() != oidc.key_id.empty())
    throw config_error("[oidc]", "it needs all of issuer, audience and key_id.");
  complete_prices(config);
  complete_browser(config, source);
  if (config.sandbox.is_on_cluster()) complete_kubernetes(config.kubernetes, environment);
  require_provider("model.default", "");
  for (const std::string& model : config.model.fallback) require_provider("model.fallback", model);
  if (const std::string& embeddings = config.model.embeddings; !embeddings.empty()) {
    require_provider("model.embeddings", embeddings);
    if (config.providers.at(config.resolve_model(embeddings).provider).api == "anthropic")
      throw config_error("model.embeddings",
                         R"(write PROVIDER/NAME, of a provider whose api is "openai" or "responses".)");
  }
  for (const ModelName& model : config.usual_models()) {
    if (config.tariff_of(model) == nullptr) config.warnings.push_back(no_price_warning(model.text()));
  }
  const std::string home = variable_or_empty(environment, "HOME");
  if (config.server.data_dir.empty()) {
    const std::string state = variable_or_empty(environment, "XDG_STATE_HOME");
    if (state.empty() && home.empty())
      throw config_error("server.data_dir", "HOME is not set, so this key must be.");
    config.server.data_dir = (state.empty() ? home + "/.local/state" : state) + "/glovebox";
  }
  for (auto* path : {&config.server.data_dir, &config.server.secrets_dir, &config.network.ca_file,
                     &config.server.tls_certificate, &config.server.tls_key, &config.kubernetes.token_file,
                     &config.kubernetes.ca_file}) {
    if (path->string().starts_with("~/") && !home.empty()) *path = home + path->string().substr(1);
  }
  for (auto* path : {&config.server.tls_certificate, &config.server.tls_key, &config.kubernetes.token_file,
                     &config.kubernetes.ca_file}) {
    if (!path->empty() && path->is_relative()) *path = config.server.secrets_dir / *path;
  }
}

}  // namespace

ModelName Config::resolve_model(const std::string& given) const {
  const std::string& full = given.empty() ? model.default_model : given;
  ModelName resolved = ModelName::from_text(full);
  if (!providers.contains(resolved.provider) || resolved.name.empty()) {
    throw invalid_request(
        fmt::format("The model {} is not NAME or PROVIDER/NAME with a provider from the gateway's "
                    "[providers] settings.",
                    quote(full)));
  }
  return resolved;
}

void Config::require_proxy(const std::string& name) const {
  if (proxies.contains(name)) return;
  std::string names;
  for (const auto& proxy : proxies) names += (names.empty() ? "" : ", ") + quote(proxy.first);
  // The name is not repeated, as it may be a URL with a password.
  throw invalid_request("it is not the name of a [proxies.NAME] in the gateway's config, which has " +
                        (names.empty() ? "none" : names) + ".");
}

int Config::max_tokens_of(const ModelName& name) const {
  const int own = providers.at(name.provider).max_tokens;
  return own != 0 ? own : model.max_tokens;
}

int Config::context_tokens_of(const ModelName& name) const {
  const int own = providers.at(name.provider).context_tokens;
  return own != 0 ? own : model.context_tokens;
}

std::vector<ModelName> Config::usual_models() const {
  std::vector<ModelName> models = {resolve_model("")};
  for (const std::string& text : model.fallback) {
    if (ModelName name = resolve_model(text); std::ranges::count(models, name) == 0)
      models.push_back(std::move(name));
  }
  return models;
}

const Tariff* Config::tariff_of(const ModelName& name) const {
  const std::string makers = makers_name_of(name.name);
  for (const std::string& key : {name.text(), name.name, makers}) {
    if (const auto found = prices.find(key); found != prices.end()) return &found->second;
  }
  const auto found = built_in_tariffs().find(makers);
  return found == built_in_tariffs().end() ? nullptr : &found->second;
}

std::string checked_effort(std::string_view effort) {
  std::string word = to_lower(trim(effort));
  if (word.size() > 32 ||
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
    throw invalid_request("write one word, as the provider names it, such as low or high.");
  return word;
}

Config parse_config(std::string_view toml_text, const std::string& source, const Environment& environment,
                    const ProviderApis& apis) {
  toml::table file;
  try {
    file = toml::parse(toml_text);
  } catch (const toml::parse_error& problem) {
    throw config_error(fmt::format("{}, line {}", source, problem.source().begin.line),
                       fmt::format("this is not valid TOML: {}{}", problem.description(),
                                   hint_for(toml_text, problem.source().begin.line)));
  }
  Config config;
  constexpr std::string_view kUnixScheme = "unix://";
  if (const std::string host = variable_or_empty(environment, "DOCKER_HOST"); host.starts_with(kUnixScheme)) {
    config.sandbox.docker_socket = host.substr(kUnixScheme.size());
  }
  declare_sections(config.providers, "providers", file, environment);
  declare_sections(config.proxies, "proxies", file, environment);
  declare_prices(config.prices, file, environment, source);
  declare_sections(config.tiers, "tiers", file, {});
  const std::vector<Setting> settings = settings_of(config, apis);
  apply_table(file, "", settings, source);
  apply_environment(environment, settings);
  // A tier has the values of [limits] wherever it sets none, and those are known only now.
  for (auto& tier : config.tiers) tier.second = static_cast<const Tier&>(config.limits);
  apply_table(file, "", settings, source);
  apply_environment(environment, settings);
  warn_of_unread_variables(config, environment, settings);
  complete(config, source, environment);
  return config;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/config/secrets.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "settings.hpp"

namespace glovebox::gateway {
namespace {

std::string secret_variable(const std::string& name) {
  return "GLOVEBOX_SECRET_" + variable_spelling(name);
}

// Without the space and the quotes that editors and shells put around it.
std::string clean_secret(std::string_view text, const std::string& source) {
  text = trim_pasted(text);
  // Unlike unquote(), this strips the outer pair even if there are quotes inside: a secret may hold some.
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  text = is_quoted ? trim_pasted(text.substr(1, text.size() - 2)) : unquote(text);
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; })) {
    throw Error(ErrorCode::kInvalidConfig,
                source + " holds several lines or a control character. It must hold the secret alone.");
  }
  return std::string(text);
}

std::string secret_in_file(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable)) {
    if (unreadable) spdlog::warn("cannot look for {}: {}", path.string(), unreadable.message());
    if (std::filesystem::exists(path.string() + ".txt", unreadable))
      spdlog::warn("{0}.txt is not read. Rename it to {0}", path.string());
    return "";
  }
  return clean_secret(read_text_file(path), path.string());
}

std::string announced_secret(const std::filesystem::path& path) {
  std::string value = secret_in_file(path);
  if (!value.empty()) spdlog::info("{} is in {}", path.filename().string(), path.string());
  return value;
}

// Empty if it was not given.
std::string given_secret(const std::string& name, const Config& config, const Environment& environment) {
  const auto variable = environment.find(secret_variable(name));
  const std::string value =
      variable == environment.end() ? "" : clean_secret(variable->second, variable->first);
  return value.empty() ? announced_secret(config.server.secrets_dir / name) : value;
}

// Refuses a secret shorter than `fewest`, which is higher for a signing secret, as that can be guessed
// offline.
std::string own_secret(const std::string& name, std::size_t fewest, const Config& config,
                       const Environment& environment) {
  constexpr std::size_t kFewestDistinct = 5;
  std::string value = given_secret(name, config, environment);
  if (value.empty()) value = announced_secret(config.server.data_dir / name);
  if (!value.empty() &&
      (value.size() < fewest || std::set(value.begin(), value.end()).size() < kFewestDistinct)) {
    throw Error(
        ErrorCode::kInvalidConfig,
        fmt::format("The secret {} is too weak. Give it {} random characters or more, as `openssl rand "
                    "-hex 32` prints, or remove it and the gateway will make one.",
                    name, fewest));
  }
  return value;
}

// Names the usual mistakes of pasting a key, as the provider would say only that the key is wrong.
void require_key_alone(const std::string& name, const std::string& key) {
  const std::string lower = to_lower(key);
  const auto is_odd = [](unsigned char byte) { return byte >= 0x80; };
  const bool has_stray_quote = key.starts_with('"') || key.ends_with('"');
  if (lower.find("_key=") != std::string::npos || lower.starts_with("bearer ") || has_stray_quote ||
      std::ranges::any_of(key, is_odd)) {
    throw Error(
        ErrorCode::kInvalidConfig,
        fmt::format("The secret {} holds more than the key: NAME= or Bearer before it, a stray quote, "
                    "or a character that is not ASCII. It must hold the key alone.",
                    name));
  }
}

void add_proxy_credentials(const std::string& proxy, const Config& config, const Environment& environment,
                           Secrets& secrets) {
  const std::string name = proxy_secret_name(proxy);
  std::string credentials = given_secret(name, config, environment);
  if (credentials.empty()) return;
  if (credentials.find(':') == std::string::npos)
    throw Error(ErrorCode::kInvalidConfig,
                "The secret " + name + " has no colon. Write it as USER:PASSWORD.");
  secrets.proxy_credentials[name] = std::move(credentials);
}

std::string how_to_set(const std::string& secret) {
  return fmt::format("the file {} in the gateway's secrets folder, or in the variable {}", secret,
                     secret_variable(secret));
}

void add_header_secrets(const std::string& header, const Config& config, const Environment& environment,
                        Secrets& secrets) {
  with_secrets(header, [&](const std::string& name) {
    const std::string value = given_secret(name, config, environment);
    if (value.empty()) {
      throw Error(ErrorCode::kInvalidConfig,
                  fmt::format("A provider's header names the secret {}, which is missing. Put it in {}.",
                              name, how_to_set(name)));
    }
    return secrets.providers.of_headers[name] = value;
  });
}

std::string s3_credentials(const Config& config, const Environment& environment) {
  const auto required = [&](const std::string& name) {
    std::string value = given_secret(name, config, environment);
    if (value.empty())
      throw Error(ErrorCode::kInvalidConfig,
                  fmt::format("[s3] needs the secret {}. Put it in {}.", name, how_to_set(name)));
    return value;
  };
  const std::string access_key = required("s3_access_key");
  return access_key + ":" + required("s3_secret_key");
}

void make_if_missing(std::string& secret, const std::filesystem::path& path, const std::string& prefix) {
  if (!secret.empty()) return;
  write_private_file(path, prefix + to_hex(random_bytes(32)) + "\n");
  secret = announced_secret(path);
}

}  // namespace

Secrets read_secrets(const Config& config, const Environment& environment) {
  Secrets secrets{.owner_key = own_secret("owner_key", 16, config, environment),
                  .jwt_secret = own_secret("jwt_secret", 32, config, environment),
                  .storage_key = own_secret("storage_key", 16, config, environment)};
  if (config.storage.is_shared())
    secrets.postgres_password = given_secret("postgres_password", config, environment);
  if (!config.s3.url.empty()) secrets.s3_credentials = s3_credentials(config, environment);
  add_proxy_credentials("", config, environment, secrets);
  for (const auto& proxy : config.proxies) add_proxy_credentials(proxy.first, config, environment, secrets);
  for (const auto& [name, provider] : config.providers) {
    std::string key = given_secret(name + "_api_key", config, environment);
    require_key_alone(name + "_api_key", key);
    if (!key.empty()) secrets.providers.keys[name] = std::move(key);
    for (const auto& header : provider.headers)
      add_header_secrets(header.second, config, environment, secrets);
  }
  return secrets;
}

Secrets load_secrets(const Config& config, const Environment& environment) {
  Secrets secrets = read_secrets(config, environment);
  make_if_missing(secrets.owner_key, config.server.data_dir / "owner_key", "gbx_");
  make_if_missing(secrets.jwt_secret, config.server.data_dir / "jwt_secret", "");
  make_if_missing(secrets.storage_key, config.server.data_dir / "storage_key", "");
  for (const auto& [name, provider] : config.providers) {
    if (!secrets.providers.keys.contains(name))
      spdlog::warn("the provider {} has no key, so only direct intents can run. {}", name,
                   how_to_set_key(name));
  }
  return secrets;
}

std::string proxy_secret_name(const std::string& proxy) {
  return proxy.empty() ? "proxy_credentials" : proxy + "_proxy_credentials";
}

std::string with_secrets(std::string_view value,
                         const std::function<std::string(const std::string&)>& secret_named) {
  std::string text;
  for (auto open = value.find("{{"); open != std::string_view::npos; open = value.find("{{")) {
    const auto close = value.find("}}", open);
    const std::string name = to_lower(trim(value.substr(open + 2, close - open - 2)));
    if (close == std::string_view::npos || name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
      throw invalid_request("name a secret as in {{my_token}}, with letters, digits and underscores.");
    if (name == "owner_key" || name == "jwt_secret" || name == "storage_key" || name == "postgres_password" ||
        name == "s3_secret_key")
      throw invalid_request(name + " is the gateway's own secret, and goes to no provider. Name another.");
    text.append(value.substr(0, open)).append(secret_named(name));
    value.remove_prefix(close + 2);
  }
  return text.append(value);
}

std::string how_to_set_key(const std::string& provider) {
  return fmt::format("Put the key in {}, and restart it.", how_to_set(provider + "_api_key"));
}

}  // namespace glovebox::gateway

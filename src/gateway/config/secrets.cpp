#include "glovebox/gateway/config/secrets.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/common/error.hpp"
#include "glovebox/common/files.hpp"
#include "glovebox/common/ids.hpp"
#include "glovebox/common/text.hpp"
#include "settings.hpp"

namespace glovebox::gateway {
namespace {

std::string secret_variable(const std::string& name) {
  return "GLOVEBOX_SECRET_" + variable_spelling(name);
}

// Without the space and the quotes that editors and shells put around it.
std::string clean_secret(std::string_view text, const std::string& source) {
  text = trim(text);
  if (text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'')) {
    text = trim(text.substr(1, text.size() - 2));
  }
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; })) {
    throw Error("invalid_config",
                source + " holds several lines or a control character. It must hold the secret alone.");
  }
  return std::string(text);
}

std::string secret_in_file(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable)) {
    if (unreadable) spdlog::warn("cannot look for {}: {}", path.string(), unreadable.message());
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

std::string own_secret(const std::string& name, const std::string& prefix, const Config& config,
                       const Environment& environment) {
  std::string value = given_secret(name, config, environment);
  if (!value.empty()) return value;
  const std::filesystem::path path = config.server.data_dir / name;
  if (secret_in_file(path).empty()) write_private_file(path, prefix + to_hex(random_bytes(32)) + "\n");
  return announced_secret(path);
}

}  // namespace

Secrets load_secrets(const Config& config, const Environment& environment) {
  Secrets secrets{.owner_key = own_secret("owner_key", "gbx_", config, environment),
                  .jwt_secret = own_secret("jwt_secret", "", config, environment),
                  .storage_key = own_secret("storage_key", "", config, environment)};
  for (const auto& [name, provider] : config.providers) {
    std::string key = given_secret(name + "_api_key", config, environment);
    if (key.empty()) {
      spdlog::warn("the provider {} has no key, so only direct intents can run. {}", name,
                   how_to_set_key(name));
    } else {
      secrets.provider_keys[name] = std::move(key);
    }
  }
  return secrets;
}

std::string how_to_set_key(const std::string& provider) {
  const std::string name = provider + "_api_key";
  return fmt::format(
      "Put the key in the file {} in the gateway's secrets folder, or in the variable {}, and restart it.",
      name, secret_variable(name));
}

}  // namespace glovebox::gateway

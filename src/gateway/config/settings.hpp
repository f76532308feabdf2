#pragma once

#include <functional>
#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// One key of the config, such as "sandbox.warm".
struct Setting {
  enum class Kind : std::uint8_t { kText, kNumber, kFlag, kList, kTable };

  std::string key;
  Kind kind;
  // Reads the field called `key` into the config. Throws if its type or value is wrong.
  std::function<void(const Fields&, const std::string& key)> read;
};

// Every key, bound to this config. The providers, proxies, prices and tiers that it holds have keys of their
// own.
std::vector<Setting> settings_of(Config& config, const ProviderApis& apis);

// "sandbox.warm" as "SANDBOX_WARM".
std::string variable_spelling(std::string_view key);

}  // namespace glovebox::gateway

#pragma once

#include <map>
#include <string>

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

struct Secrets {
  std::string owner_key;
  std::string jwt_secret;
  std::string storage_key;
  std::map<std::string, std::string> provider_keys;  // only those that were given
};

// Reads each secret from its variable or its file, and makes the gateway's own where they are missing.
Secrets load_secrets(const Config& config, const Environment& environment);

// How to give a provider its key, for a message.
std::string how_to_set_key(const std::string& provider);

}  // namespace glovebox::gateway

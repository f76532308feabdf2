#pragma once

#include <functional>
#include <map>
#include <string>

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// What goes with model calls.
struct ProviderSecrets {
  std::map<std::string, std::string> keys;        // by provider; only those that were given
  std::map<std::string, std::string> of_headers;  // by the secret's name; all that a header names
};

// The gateway's own secrets, without the space and quotes around them. None holds a control character.
struct Secrets {
  std::string owner_key;
  std::string jwt_secret;
  std::string storage_key;
  // USER:PASSWORD, by the secret's name. Only those that were given.
  std::map<std::string, std::string> proxy_credentials;
  ProviderSecrets providers;
  std::string postgres_password;
  std::string s3_credentials;  // ACCESS_KEY:SECRET_KEY
};

// Reads each secret from its variable or its file. Those that are missing are empty. Throws invalid_config
// for one that is weak or malformed.
Secrets read_secrets(const Config& config, const Environment& environment);

// The same, but generates a missing owner_key, jwt_secret or storage_key, and saves it in the data folder.
Secrets load_secrets(const Config& config, const Environment& environment);

// The name of the secret for a [proxies.NAME], or for [network] proxy if the name is empty.
std::string proxy_secret_name(const std::string& proxy);

// A header's value, with each {{NAME}} replaced. Throws invalid_request for a name that no header may have.
std::string with_secrets(std::string_view value,
                         const std::function<std::string(const std::string&)>& secret_named);

// How to give a provider its key, for a message.
std::string how_to_set_key(const std::string& provider);

}  // namespace glovebox::gateway

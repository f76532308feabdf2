#pragma once

#include <string>

#include "glovebox/net/http_client.hpp"

namespace glovebox::agent {

// All that a sandbox needs to reach its door. Only the agent's own process may hold the token.
struct DoorAddress {
  net::Connector connect;
  std::string token;
  std::string certificates;  // PEM, of [network] ca_file
};

}  // namespace glovebox::agent

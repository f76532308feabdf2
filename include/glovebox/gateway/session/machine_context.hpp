#pragma once

#include <functional>
#include <memory>
#include <string>

#include "glovebox/base/time.hpp"
#include "glovebox/gateway/access/key.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// All that a session's logic may ask of the world. None of it waits.
struct MachineContext {
  const Config& config;
  std::function<bool(const std::string& provider)> has_key;
  std::function<std::shared_ptr<const Key>(const std::string& key_id)> find_key;
  std::function<Deadline()> now = Clock::now;
};

}  // namespace glovebox::gateway

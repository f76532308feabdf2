#pragma once

#include <memory>

#include "glovebox/net/http.hpp"

namespace glovebox::gateway {

// A connection that a sandbox has opened because the gateway asked. It is closed when the last copy goes.
struct CallBack {
  net::Socket socket;
  net::HttpHead request;
  std::shared_ptr<OnExit> held;
};

}  // namespace glovebox::gateway

#pragma once

#include <functional>

#include "glovebox/gateway/models/model_client.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Streams a reply that has begun to the sandbox, translated and without the key. `meter` sees each piece
// before the sandbox does. A reply that breaks off ends with an error event.
Task<> relay_reply(net::HttpExchange& exchange, ModelAnswer& answer,
                   const std::function<void(std::string_view)>& meter);

}  // namespace glovebox::gateway

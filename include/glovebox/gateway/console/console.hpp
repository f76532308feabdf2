#pragma once

#include <optional>
#include <string_view>

#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// The console's page for "/", and its files below "/static/". Nothing for any other path.
std::optional<net::HttpResponse> console_file(std::string_view path);

}  // namespace glovebox::gateway

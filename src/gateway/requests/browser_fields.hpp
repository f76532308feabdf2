#pragma once

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// Those of kBrowserFields that a request has, checked and in their usual spelling. Throws invalid_request.
Json read_browser_fields(const Fields& fields, const Config& config);

}  // namespace glovebox::gateway

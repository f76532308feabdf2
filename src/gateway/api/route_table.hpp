#pragma once

#include "call.hpp"

namespace glovebox::gateway {

// Finds the call's route. Throws not_found, or method_not_allowed after setting the Allow header.
const Route& find_route(Call& call, const Routes& routes);

// Fills in the call's path values and query. Throws invalid_request.
void read_target(Call& call, const Route& route);

}  // namespace glovebox::gateway

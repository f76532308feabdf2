#pragma once

#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// Throws invalid_request, with the place, unless this is a draft 7 schema that stands by itself. The library
// that checks answers cannot be trusted to survive a bad one, so it runs in the sandbox and not here.
void vet_output_schema(const Json& schema);

}  // namespace glovebox::gateway

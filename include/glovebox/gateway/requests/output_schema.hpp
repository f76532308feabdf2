#pragma once

#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// Throws invalid_request, with the place, unless this is a draft 7 schema with no outside references.
// valijson can crash or hang on a bad schema, so it runs only in the sandbox, and is not used for this.
void vet_output_schema(const Json& schema);

}  // namespace glovebox::gateway

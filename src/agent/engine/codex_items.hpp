#pragma once

#include "glovebox/base/json.hpp"

// Codex keeps its history as items of the Responses API, and the door takes the Messages API. No I/O.
namespace glovebox::agent {

// A thinking block becomes a reasoning item that holds it whole, so that it comes back unchanged.
Json codex_items_of(const Json& message);

// Its "system", "tools" and "messages".
Json from_codex_request(const Json& request);

}  // namespace glovebox::agent

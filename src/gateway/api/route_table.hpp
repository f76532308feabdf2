#pragma once

#include "call.hpp"

namespace glovebox::gateway {

struct Route {
  std::string_view method;
  std::string_view pattern;  // {name} matches one segment, and {name...} all the rest
  Task<> (*handle)(Call&);
  // "admin" passes for "metrics". So does "tab" for "sandbox", and the session decides which it needs.
  std::vector<Grant> grants;
  std::vector<std::string_view> parameters;
  bool needs_key = true;
};

const std::vector<Route>& routes();

// Finds the call's route. Throws not_found, or method_not_allowed after setting the Allow header.
const Route& find_route(Call& call);

// Fills in the call's path values and query. Throws invalid_request.
void read_target(Call& call, const Route& route);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/base/json.hpp"

namespace glovebox {

// Whether a call's argument `password` is written out, and is not just a secret's {{NAME}}.
inline bool has_plain_password(const Json& input) {
  const std::string password = string_member(input, "password");
  return !password.empty() && (password.rfind("{{") != 0 || password.find("}}") != password.size() - 2);
}

// A call's arguments, as they may be shown and stored.
inline Json without_plain_password(Json input) {
  if (has_plain_password(input)) input["password"] = "***";
  return input;
}

}  // namespace glovebox

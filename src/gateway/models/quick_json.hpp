#pragma once

#include <boost/json.hpp>
#include <string_view>

// Every step of every session sends its whole history through the gateway, and gets an event for each token.
// Boost.JSON reads those several times as fast as Json does. A missing member, or one of another type, is
// null or "".
namespace glovebox::gateway::quick_json {

inline const boost::json::value& value_in(const boost::json::value& holder, std::string_view name) {
  static const boost::json::value absent;
  const boost::json::value* found = holder.is_object() ? holder.get_object().if_contains(name) : nullptr;
  return found != nullptr ? *found : absent;
}

inline std::string_view string_in(const boost::json::value& holder, std::string_view name) {
  const boost::json::string* text = value_in(holder, name).if_string();
  return text != nullptr ? std::string_view(*text) : "";
}

}  // namespace glovebox::gateway::quick_json

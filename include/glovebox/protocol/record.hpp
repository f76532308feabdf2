#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <cstdint>
#include <optional>

#include "glovebox/base/json.hpp"

// A record is a struct whose members are the members of a JSON object, under the same names (less a last
// "_"). The list must name every member. An enum's JSON is its value's name in snake case: kTurnEnded is
// "turn_ended". src/protocol/record_codec.hpp reads, writes and describes both.
#define GLOVEBOX_RECORD(type, ...) BOOST_DESCRIBE_STRUCT(type, (), (__VA_ARGS__))
#define GLOVEBOX_ENUM(type, ...)                  \
  enum class type : std::uint8_t { __VA_ARGS__ }; \
  BOOST_DESCRIBE_ENUM(type, __VA_ARGS__)

namespace glovebox {

// A member that is written as null when it is empty. An empty std::optional is left out.
template <typename T>
struct Nullable : std::optional<T> {
  using std::optional<T>::optional;
};

// A member that is written in RFC 3339.
struct Timestamp {
  std::int64_t unix_ms = 0;
};

// Joins lambdas into one visitor for std::visit, which then fails to compile if an alternative has none.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace glovebox

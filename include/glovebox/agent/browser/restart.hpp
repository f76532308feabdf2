#pragma once

#include <cstdint>
#include <string>

#include "glovebox/base/async.hpp"
#include "glovebox/base/files.hpp"

// What a browser needs to outlast its sandbox, and what it says of the things that did not.
namespace glovebox::agent {

// Something that did not come back.
struct Loss {
  std::string text;         // one line, with the page's words quoted
  bool holds_back = false;  // an action where it happened may rely on it
  // Where it happened. With neither, that is everywhere.
  std::string tab;
  std::string origin;
  std::string field;  // names the one field of that tab that lost its value
};

// How a loss bears on the next action.
enum class Bearing : std::uint8_t {
  kHere,       // the current page is where it happened
  kElsewhere,  // another tab or site is
  kPast,       // that page has been left
  kMended,     // the field has been set again
};

// Numbered pieces of a saved state, which are kept outside the sandbox. Both calls throw an Error.
class StateParts {
 public:
  virtual ~StateParts() = default;

  virtual Task<> store(std::int64_t number, std::string bytes) = 0;
  // Adds the part's bytes to the file.
  virtual Task<> fetch(std::int64_t number, const Descriptor& file) = 0;
};

}  // namespace glovebox::agent

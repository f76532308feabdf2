#pragma once

#include <string>
#include <vector>

#include "glovebox/base/json.hpp"

namespace glovebox {

// The character that a watcher's "key" message types, or nothing for a named key or a shortcut.
std::string character_of(const Json& key);

// Puts together what a person types, from their input. A click, or a key that moves the caret, ends a run.
class TypedText {
 public:
  static constexpr std::size_t kMostRuns = 200;
  static constexpr std::size_t kLongestRun = 4096;

  struct Run {
    std::string text;
    std::string origin;  // of the page at its start
  };

  void add(const Json& input, const std::string& origin);
  // The oldest go first if there are too many.
  std::vector<Run> take();

 private:
  std::vector<Run> runs_;
  bool is_open_ = false;
};

}  // namespace glovebox

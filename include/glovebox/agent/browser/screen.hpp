#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::agent {

// The browser's current tab, as a person sees and drives it.
class Screen {
 public:
  virtual ~Screen() = default;

  // These three may be called while a tool runs.
  virtual Task<door::from_agent::Page> describe() = 0;
  // A JPEG in base64, or nothing if there is none since the last.
  virtual std::string take_frame() = 0;
  virtual void stop_frames() = 0;

  // These three may not. The input is a watcher's message, as in docs/console.md.
  [[nodiscard]] virtual std::string origin() const = 0;
  virtual Task<> give_input(Json input) = 0;
  // Hides the values of the fields that hold any of the typed texts, or a part of one.
  virtual Task<> end_input(std::vector<std::string> typed) = 0;
};

}  // namespace glovebox::agent

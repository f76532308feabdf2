#pragma once

#include <memory>
#include <optional>
#include <string>

#include "glovebox/base/async.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::net {

// A pipe for a child's output, whose reads never block the loop. A socket would not do, as a child cannot
// open one again as /dev/stdout.
class Pipe {
 public:
  explicit Pipe(const Executor& executor);
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  // The end for the child. It can be taken once.
  Descriptor take_writer();
  Task<> wait_until_readable();
  // All that is in the pipe at this moment, or nothing once every writer has gone.
  std::optional<std::string> read_now();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace glovebox::net

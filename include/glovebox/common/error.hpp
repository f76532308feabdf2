#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace glovebox {

// A failure fit to show to a caller: a code from docs/api.md, and a message with the cause and the cure.
class Error : public std::runtime_error {
 public:
  Error(std::string code, const std::string& message, double retry_after_s = 0)
      : std::runtime_error(message), code_(std::move(code)), retry_after_s_(retry_after_s) {}

  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] std::string message() const { return what(); }
  // When it is worth trying again, or 0 if that is not known.
  [[nodiscard]] double retry_after_s() const { return retry_after_s_; }

 private:
  std::string code_;
  double retry_after_s_;
};

inline Error invalid_request(const std::string& message) {
  return {"invalid_request", message};
}

// "<action>: <errno as text>", with the code "io_error".
Error errno_error(std::string_view action);

}  // namespace glovebox

#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace glovebox::agent {

// A form that is sent by GET puts its password in the URL. This takes it out of what the model reads.
class PasswordMask {
 public:
  // The name of a password field, as it is written in a query.
  void add_field(const std::string& name);
  [[nodiscard]] std::string apply(std::string text) const;

 private:
  std::deque<std::string> fields_;
};

}  // namespace glovebox::agent

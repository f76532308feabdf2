#pragma once

#include <memory>

#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// A mistake in one value of an input, which whoever reads the input places.
struct BadValue : Error {
  BadValue(std::string name, const std::string& problem)
      : Error(ErrorCode::kInvalidRequest, problem), name(std::move(name)) {}

  std::string name;
};

// A task's parameters: a JSON Schema of an object, of a kind whose check takes time in step with the input.
// Any thread may use it.
class Parameters {
 public:
  static constexpr std::size_t kMaxInputBytes = std::size_t{64} * 1024;

  struct Parameter {
    std::string name;
    std::string title;
    std::string type;  // the first that is not "null", or "string"
    bool is_required = false;
    Json fallback;
    struct Checks;
    std::shared_ptr<const Checks> checks;
  };

  // Null is no parameters. Throws invalid_request.
  Parameters(const Json& schema, std::vector<std::string> secret_names);

  [[nodiscard]] const std::vector<Parameter>& all() const { return all_; }
  // The input with its defaults. Throws BadValue, or invalid_request for what is no object.
  [[nodiscard]] Json checked(Json input) const;
  // Throws BadValue for data that a tool would take for one of the task's secrets.
  void refuse_secrets_in(const std::string& name, const std::string& text) const;

 private:
  std::vector<Parameter> all_;
  std::vector<std::string> secret_names_;
  bool takes_others_ = false;
};

// Letters, digits, "_" and "-", 1 to 58 of them, for a task, a step or a parameter.
bool is_plain_name(std::string_view name);
// A value as an intent or a table shows it. Null is empty.
std::string value_as_text(const Json& value);

}  // namespace glovebox::gateway

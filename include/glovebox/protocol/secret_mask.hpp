#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/json.hpp"

namespace glovebox {

// Puts {{NAME}} in place of secret values. It finds a value in any ASCII letter case, with percent, JSON,
// HTML or Markdown escapes, with spaces, dashes and emphasis added, as a file's name, and cut short by "…".
// A mask compiles nothing, so it is cheap to make and to copy. Masking takes time in proportion to the text,
// except where both a value and the text repeat themselves: then to the product of their lengths.
class SecretMask {
 public:
  // In secrets(), a value is trimmed, not empty, and unlike every other.
  struct Secret {
    std::string name;
    std::string value;
  };

  void add(const std::string& name, const std::string& value);
  // Longest first.
  [[nodiscard]] const std::vector<Secret>& secrets() const { return secrets_; }

  [[nodiscard]] std::string in_text(std::string_view text) const;
  // Masks every string value, at any depth. Keys stay as they are.
  [[nodiscard]] Json in_json(Json value) const;

 private:
  [[nodiscard]] std::size_t placeholder_length(std::string_view text) const;

  std::vector<Secret> secrets_;
};

}  // namespace glovebox

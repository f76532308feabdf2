#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/json.hpp"

namespace glovebox {

// Puts {{NAME}} in place of secret values. It finds a value in any ASCII letter case, with percent, JSON,
// HTML or Markdown escapes, with spaces, dashes and emphasis added, as a file's name, and cut short by "…".
// A mask compiles nothing, so it is cheap to make and to copy. Masking takes time in proportion to the text:
// one that is so full of near misses that it would take longer is replaced by kUnchecked.
class SecretMask {
 public:
  static constexpr std::string_view kUnchecked = "[withheld: too like the secrets to be checked for them]";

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
  std::vector<Secret> secrets_;
};

}  // namespace glovebox

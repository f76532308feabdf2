#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/error.hpp"

namespace glovebox {

using Json = nlohmann::json;

inline constexpr int kMaxJsonDepth = 64;

// Parses untrusted text, with or without a BOM. Throws invalid_request with the cause and the place.
Json parse_json(std::string_view text, int max_depth = kMaxJsonDepth);

// For text that this program wrote, at any depth. Call these and not Json::parse, which costs each part that
// names it seconds of compile time.
Json parse_own_json(std::string_view text);
// The result is_discarded() if the text is no JSON.
Json try_parse_json(std::string_view text);
bool is_json(std::string_view text);

// One line of JSON. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value);

// By name, so that no code is ever written as its number.
void to_json(Json& json, ErrorCode code);

// Lenient readers for a peer's JSON: a missing member, or one of another type, is null, "" or 0.
const Json& member(const Json& object, std::string_view name);
std::string string_member(const Json& object, std::string_view name);
std::int64_t integer_member(const Json& object, std::string_view name);

// Strict reader for a caller's JSON object. Every mistake is an invalid_request that names the field.
// A null field counts as absent. The object must outlive the reader.
class Fields {
 public:
  // Refuses a value that is no object, and any field not in `known`. `prefix` locates a nested object.
  Fields(const Json& object, const std::vector<std::string_view>& known, std::string prefix = "");

  [[nodiscard]] const Json* find(std::string_view name) const;
  [[nodiscard]] std::string required_string(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> string(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> choice(std::string_view name,
                                                  const std::vector<std::string_view>& choices) const;
  [[nodiscard]] std::optional<std::vector<std::string>> strings(std::string_view name) const;
  [[nodiscard]] std::optional<bool> boolean(std::string_view name) const;
  [[nodiscard]] std::optional<double> number(std::string_view name, double least, double most) const;
  [[nodiscard]] std::optional<int> integer(std::string_view name, int least, int most) const;

  // `"name" <problem>`, for checks that the reader cannot make.
  [[nodiscard]] Error error(std::string_view name, std::string_view problem) const;

  // Runs a parser of the field's value, and puts the field's name in front of any Error that it throws.
  void blame(std::string_view name, const std::function<void()>& parse) const;

 private:
  [[nodiscard]] Error wrong_type(std::string_view name, std::string_view wanted) const;

  const Json& object_;
  std::string prefix_;
};

}  // namespace glovebox

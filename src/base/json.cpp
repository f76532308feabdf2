#include "glovebox/base/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

// The library parses any depth, then overflows the stack when it copies or prints the value.
void check_depth(std::string_view text, int max_depth) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (in_string) {
      if (byte == '\\') ++at;
      in_string = byte != '"';
    } else if (byte == '"') {
      in_string = true;
    } else if (byte == ']' || byte == '}') {
      --depth;
    } else if ((byte == '[' || byte == '{') && ++depth > max_depth) {
      throw invalid_request(
          fmt::format("The JSON is nested more than {} levels deep. Flatten it.", max_depth));
    }
  }
}

// The library's message without its prefix, and without its copy of the input, which may hold a secret.
std::string syntax_cause(std::string_view message) {
  message.remove_prefix(message.find(']') + 2);
  return clip(message.substr(0, message.find("; last read")), 300);
}

std::string_view type_in_words(const Json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "an object";
  if (value.is_string()) return "a string";
  if (value.is_boolean()) return "a boolean";
  return value.is_null() ? "null" : "a number";
}

}  // namespace

Json parse_json(std::string_view text, int max_depth) {
  check_depth(text, max_depth);
  // The library takes a NUL for the end of the text, and would ignore what follows.
  if (text.find('\0') != std::string_view::npos) {
    throw invalid_request("The JSON holds a NUL byte, as UTF-16 text does. Send it as UTF-8.");
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& problem) {
    if (const auto offset = find_invalid_utf8(text)) {
      throw invalid_request(
          fmt::format("The JSON is not valid UTF-8 at byte {}. Send it as UTF-8.", *offset));
    }
    throw invalid_request(fmt::format("The JSON is malformed: {}.", syntax_cause(problem.what())));
  }
}

Json parse_own_json(std::string_view text) {
  return Json::parse(text);
}

Json try_parse_json(std::string_view text) {
  return Json::parse(text, nullptr, false);
}

bool is_json(std::string_view text) {
  return Json::accept(text);
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void to_json(Json& json, ErrorCode code) {
  json = name_of(code);
}

const Json& member(const Json& object, std::string_view name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

std::string string_member(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : std::string();
}

std::int64_t integer_member(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_number_integer() ? value.get<std::int64_t>() : 0;
}

Fields::Fields(const Json& object, const std::vector<std::string_view>& known, std::string prefix)
    : object_(object), prefix_(std::move(prefix)) {
  if (!object.is_object()) {
    const std::string place = prefix_.empty() ? "" : " at " + quote(prefix_);
    throw invalid_request(fmt::format("Expected a JSON object{}, not {}.", place, type_in_words(object)));
  }
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    if (known.empty()) throw error(item.key(), "is an unknown field. Send no fields here.");
    throw error(item.key(), fmt::format("is an unknown field. Did you mean \"{}\"? The fields are: {}.",
                                        nearest(item.key(), known), fmt::join(known, ", ")));
  }
}

const Json* Fields::find(std::string_view name) const {
  const Json& value = member(object_, name);
  return value.is_null() ? nullptr : &value;
}

std::string Fields::required_string(std::string_view name) const {
  auto value = string(name);
  if (!value || trim(*value).empty()) throw error(name, "is required. Give it a string that is not empty.");
  return std::move(*value);
}

std::optional<std::string> Fields::string(std::string_view name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) throw wrong_type(name, "a string");
  return value->get<std::string>();
}

std::optional<std::string> Fields::choice(std::string_view name,
                                          const std::vector<std::string_view>& choices) const {
  auto value = string(name);
  if (value && std::ranges::find(choices, *value) == choices.end()) {
    throw error(name, fmt::format("must be one of {}, not {}.", fmt::join(choices, ", "), quote(*value)));
  }
  return value;
}

std::optional<std::vector<std::string>> Fields::strings(std::string_view name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_array()) throw wrong_type(name, "a list of strings");
  if (!std::all_of(value->begin(), value->end(), [](const Json& item) { return item.is_string(); })) {
    throw error(name, "must hold strings only.");
  }
  return value->get<std::vector<std::string>>();
}

std::optional<bool> Fields::boolean(std::string_view name) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) throw wrong_type(name, "true or false");
  return value->get<bool>();
}

std::optional<double> Fields::number(std::string_view name, double least, double most) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number()) throw wrong_type(name, "a number");
  const auto number = value->get<double>();
  if (number < least || number > most) {
    throw error(name, fmt::format("must be from {} to {}, not {}.", least, most, number));
  }
  return number;
}

std::optional<int> Fields::integer(std::string_view name, int least, int most) const {
  const auto value = number(name, least, most);
  if (!value) return std::nullopt;
  if (std::floor(*value) != *value) throw error(name, fmt::format("must be a whole number, not {}.", *value));
  return static_cast<int>(*value);
}

Error Fields::error(std::string_view name, std::string_view problem) const {
  const std::string path = prefix_.empty() ? std::string(name) : fmt::format("{}.{}", prefix_, name);
  return invalid_request(fmt::format("{} {}", quote(path), problem));
}

void Fields::blame(std::string_view name, const std::function<void()>& parse) const {
  try {
    parse();
  } catch (const Error& problem) {
    throw error(name, "is wrong: " + problem.message());
  }
}

Error Fields::wrong_type(std::string_view name, std::string_view wanted) const {
  return error(name, fmt::format("must be {}, not {}.", wanted, type_in_words(member(object_, name))));
}

}  // namespace glovebox

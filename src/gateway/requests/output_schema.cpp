#include "glovebox/gateway/requests/output_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"
#include "schema_patterns.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxSchemaBytes = std::size_t{64} * 1024;
constexpr std::size_t kMaxRefDepth = 200;

bool is_among(std::string_view word, std::string_view words) {
  for (std::size_t at = 0, end = 0; at < words.size(); at = end + 1) {
    end = std::min(words.find(' ', at), words.size());
    if (words.substr(at, end - at) == word) return true;
  }
  return false;
}

// An error shows only the start of a place, and a long name would be copied for each schema under it.
std::string place_under(const std::string& place, const std::string& name) {
  constexpr std::size_t kMaxPlaceBytes = 300;
  return (place + "/" + name).substr(0, kMaxPlaceBytes);
}

bool holds_only_strings(const Json& list) {
  return list.is_array() && std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string));
}

// What the keyword's value should be, or "" if it is fine. Keywords that hold schemas are vetted elsewhere.
// The draft's meta-schema would refuse schemas that callers may send, such as one with a name twice in
// "required".
std::string_view mistake_in(const std::string& keyword, const Json& value) {
  if (keyword == "type") {
    const Json names = value.is_array() ? value : Json::array({value});
    const auto is_type = [](const Json& name) {
      return name.is_string() &&
             is_among(name.get<std::string>(), "object array string number integer boolean null");
    };
    if (names.empty() || !std::all_of(names.begin(), names.end(), is_type))
      return "object, array, string, number, integer, boolean or null, or a list of those";
  }
  if (is_among(keyword, "minLength maxLength minItems maxItems minProperties maxProperties") &&
      !value.is_number_unsigned())
    return "a whole number";
  if (is_among(keyword, "minimum maximum exclusiveMinimum exclusiveMaximum") && !value.is_number())
    return "a number";
  if (keyword == "multipleOf" && !(value.is_number() && value > 0)) return "a number above 0";
  if (keyword == "required" && !holds_only_strings(value)) return "a list of names";
  if (keyword == "enum" && !value.is_array()) return "a list";
  if (keyword == "uniqueItems" && !value.is_boolean()) return "true or false";
  if (is_among(keyword, "$ref pattern format title description") && !value.is_string()) return "a string";
  return "";
}

// Walks a schema and all that it refers to, and throws at the first mistake.
class SchemaVetter {
 public:
  explicit SchemaVetter(const Json& root) : root_(root) {}

  void vet_all() {
    vet(root_, "#");
    while (!referred_to_.empty()) {
      const auto [schema, place] = referred_to_.back();
      referred_to_.pop_back();
      vet(*schema, place);
    }
    for (const auto& entry : same_value_) refuse_loops(entry.first, 0);
  }

 private:
  static Error wrong(const std::string& place, std::string_view problem) {
    return invalid_request(fmt::format("at {}, {}.", quote(place), problem));
  }

  void vet(const Json& schema, const std::string& place) {
    if (schema.is_boolean() || !same_value_.try_emplace(&schema).second) return;
    if (!schema.is_object()) throw wrong(place, "a schema must be an object, true or false");
    for (const auto& item : schema.items()) {
      const std::string here = place_under(place, item.key());
      if (const auto mistake = mistake_in(item.key(), item.value()); !mistake.empty())
        throw wrong(here, fmt::format("the value must be {}", mistake));
      if (item.key() == "pattern") vet_pattern(item.value(), here);
      if (item.key() == "$ref") same_value_[&schema].push_back(resolve(item.value(), here));
      vet_inner(schema, item.key(), item.value(), here);
    }
  }

  void vet_inner(const Json& schema, const std::string& keyword, const Json& value,
                 const std::string& place) {
    const bool is_list = is_among(keyword, "allOf anyOf oneOf") || (keyword == "items" && value.is_array());
    const bool is_map = is_among(keyword, "properties patternProperties definitions $defs dependencies");
    const auto visit = [&](const Json& inner, const std::string& here) {
      vet(inner, here);
      if (is_among(keyword, "allOf anyOf oneOf not if then else dependencies"))
        same_value_[&schema].push_back(&inner);
    };
    if (is_list && (!value.is_array() || value.empty()))
      throw wrong(place, "the value must be a list of schemas");
    if (is_map && !value.is_object()) throw wrong(place, "the value must be an object of schemas");
    if (is_list || is_map) {
      for (const auto& item : value.items()) {
        if (keyword == "patternProperties") vet_pattern(item.key(), place);
        if (keyword != "dependencies" || !holds_only_strings(item.value()))
          visit(item.value(), place_under(place, item.key()));
      }
    } else if (is_among(
                   keyword,
                   "items additionalItems contains additionalProperties propertyNames not if then else")) {
      visit(value, place);
    }
  }

  void vet_pattern(const std::string& pattern, const std::string& place) {
    if (const auto mistake = patterns_.add(pattern); !mistake.empty()) throw wrong(place, mistake);
  }

  const Json* resolve(const std::string& reference, const std::string& place) {
    if (!reference.starts_with('#'))
      throw wrong(place,
                  "nothing is fetched, so a reference must start with #. Put its schema in \"definitions\"");
    try {
      const Json& target = root_.at(Json::json_pointer(percent_decode(reference.substr(1))));
      referred_to_.emplace_back(&target, reference);
      return &target;
    } catch (const Json::exception&) {
      throw wrong(place, "the reference leads nowhere");
    }
  }

  void refuse_loops(const Json* schema, std::size_t depth) {
    if (depth > kMaxRefDepth)
      throw invalid_request("it refers to itself without going into the value, so no check of it could end.");
    if (free_of_loops_.contains(schema) || !same_value_.contains(schema)) return;
    for (const Json* next : same_value_.at(schema)) refuse_loops(next, depth + 1);
    free_of_loops_.insert(schema);
  }

  const Json& root_;
  // For each schema, those that check the same value, as "$ref" and "allOf" do. A cycle here never ends.
  std::map<const Json*, std::vector<const Json*>> same_value_;
  std::vector<std::pair<const Json*, std::string>> referred_to_;
  std::set<const Json*> free_of_loops_;
  SchemaPatterns patterns_;
};

}  // namespace

void vet_output_schema(const Json& schema) {
  if (to_text(schema).size() > kMaxSchemaBytes) throw invalid_request("it is over 64 KiB. Shorten it.");
  SchemaVetter(schema).vet_all();
}

}  // namespace glovebox::gateway

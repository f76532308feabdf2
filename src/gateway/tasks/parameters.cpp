#include "glovebox/gateway/tasks/parameters.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "glovebox/base/text.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/gateway/requests/output_schema.hpp"

namespace glovebox::gateway {

// valijson runs patterns and formats with std::regex, which a caller could keep busy for hours.
struct Parameters::Parameter::Checks {
  valijson::Schema schema;
  Json choices;
  std::optional<RE2> pattern;
  std::string format;
};

namespace {

using Parameter = Parameters::Parameter;

constexpr std::size_t kMaxParameterCount = 100;
constexpr std::size_t kMaxSchemaOfParameterBytes = std::size_t{16} * 1024;
constexpr std::size_t kMaxPlainNameBytes = 58;  // with "task_" before it, an MCP tool's name has at most 64
constexpr std::int64_t kPatternMemoryBytes = std::int64_t{256} * 1024;

// Takes out of a schema what valijson must not see.
void make_bounded(Json& schema) {
  if (schema.is_object()) {
    if (member(schema, "$ref").is_string() || member(schema, "pattern").is_string() ||
        schema.contains("patternProperties") || member(schema, "uniqueItems") == true)
      throw invalid_request(
          R"(it may have no "$ref", "patternProperties" or "uniqueItems", and a "pattern" only on a parameter itself.)");
    for (const char* name : {"format", "$id", "id"}) {
      if (member(schema, name).is_string()) schema.erase(name);
    }
  }
  if (!schema.is_structured()) return;
  for (const auto& inner : schema.items()) {
    if (inner.key() != "enum" && inner.key() != "const" && inner.key() != "default")
      make_bounded(inner.value());
  }
}

std::string first_type_of(const Json& schema) {
  const Json& type = member(schema, "type");
  for (const Json& name : type.is_array() ? type : Json::array({type})) {
    if (name.is_string() && name != "null") return name;
  }
  for (const Json& choice : member(schema, "anyOf")) {
    if (member(choice, "type") != "null") return first_type_of(choice);
  }
  return member(schema, "enum").is_array() && !schema["enum"].empty() && schema["enum"][0].is_number()
             ? "number"
             : "string";
}

std::shared_ptr<const Parameter::Checks> checks_for(Json schema) {
  auto checks = std::make_shared<Parameter::Checks>();
  checks->choices = member(schema, "enum");
  checks->format = string_member(schema, "format");
  if (member(schema, "pattern").is_string()) {
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(kPatternMemoryBytes);
    if (!checks->pattern.emplace(string_member(schema, "pattern"), options).ok())
      throw invalid_request(
          fmt::format("its pattern is not one that RE2 takes: {}.", checks->pattern->error()));
    schema.erase("pattern");
  }
  make_bounded(schema);
  vet_output_schema(schema);
  try {
    valijson::SchemaParser(valijson::SchemaParser::kDraft7)
        .populateSchema(valijson::adapters::NlohmannJsonAdapter(schema), checks->schema);
  } catch (const std::exception& problem) {
    throw invalid_request(clip(problem.what(), 200));
  }
  return checks;
}

void check_value(const Parameter& parameter, const Json& value) {
  const Parameter::Checks& checks = *parameter.checks;
  const auto wrong = [&](const std::string& problem) {
    return BadValue(parameter.name, fmt::format("{} {}", clip(to_text(value), 100), problem));
  };
  valijson::ValidationResults results;
  if (!valijson::Validator().validate(checks.schema, valijson::adapters::NlohmannJsonAdapter(value),
                                      &results)) {
    if (checks.choices.is_array())
      throw wrong(fmt::format("is not one of {}.", clip(to_text(checks.choices), 500)));
    valijson::ValidationResults::Error mistake;
    results.popError(mistake);
    throw wrong(fmt::format("does not fit the parameter, which is of type {}. {}", parameter.type,
                            clip(mistake.description, 300)));
  }
  if (!value.is_string()) return;
  const auto& text = value.get_ref<const std::string&>();
  if (checks.pattern && !RE2::PartialMatch(text, *checks.pattern))
    throw wrong(fmt::format("does not match the pattern {}.", quote(checks.pattern->pattern())));
  static const RE2 email(R"([^@\s]+@[^@\s]+)");
  static const RE2 date(R"(\d{4}(-\d\d-\d\d))");
  std::string month_and_day;
  if (checks.format == "email" && !RE2::FullMatch(text, email)) throw wrong("is not an email address.");
  // 2000 is a leap year, and parse_rfc3339() takes no birthday from before 1970.
  if (checks.format == "date" &&
      !(RE2::FullMatch(text, date, &month_and_day) && parse_rfc3339("2000" + month_and_day + "T00:00:00Z")))
    throw wrong("is not a date like 2031-11-20.");
  if (checks.format == "date-time" && !parse_rfc3339(text))
    throw wrong("is not a time like 2031-11-20T14:05:00Z.");
}

}  // namespace

bool is_plain_name(std::string_view name) {
  const auto is_allowed = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-';
  };
  return !name.empty() && name.size() <= kMaxPlainNameBytes && std::ranges::all_of(name, is_allowed);
}

std::string value_as_text(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

Parameters::Parameters(const Json& schema, std::vector<std::string> secret_names)
    : secret_names_(std::move(secret_names)) {
  if (schema.is_null()) return;
  const Fields fields(
      schema, {"type", "properties", "required", "additionalProperties", "title", "description", "$schema"},
      "parameters");
  std::ignore = fields.choice("type", {"object"});
  takes_others_ = fields.boolean("additionalProperties").value_or(false);
  const Json& properties = member(schema, "properties");
  if ((!properties.is_null() && !properties.is_object()) || properties.size() > kMaxParameterCount)
    throw fields.error("properties", "must be an object of up to 100 schemas.");
  std::vector<std::string> required = fields.strings("required").value_or(std::vector<std::string>());
  for (const auto& property : properties.items()) {
    const Json& own = property.value();
    if (property.key().empty() || property.key().size() > kMaxPlainNameBytes ||
        property.key().find_first_of(".{}") != std::string::npos)
      throw fields.error("properties", fmt::format("names {}. A name has 1 to 58 bytes, and no dot or brace.",
                                                   quote(property.key())));
    Parameter& parameter =
        all_.emplace_back(Parameter{property.key(), string_member(own, "title"), first_type_of(own),
                                    std::erase(required, property.key()) > 0, member(own, "default")});
    fields.blame("properties." + parameter.name, [&] {
      if (to_text(own).size() > kMaxSchemaOfParameterBytes)
        throw invalid_request("it is over 16 KiB. Shorten it.");
      parameter.checks = checks_for(own);
      if (!parameter.fallback.is_null()) check_value(parameter, parameter.fallback);
    });
  }
  if (!required.empty())
    throw fields.error("required",
                       fmt::format(R"(names {}, which is not in "properties".)", quote(required.front())));
}

Json Parameters::checked(Json input) const {
  if (input.is_null()) input = Json::object();
  if (!input.is_object())
    throw invalid_request("An input must be an object, with a value for each parameter.");
  if (to_text(input).size() > kMaxInputBytes) throw invalid_request("An input may have 64 KiB at most.");
  for (const auto& given : input.items()) {
    if (takes_others_ || std::ranges::count(all_, given.key(), &Parameter::name) > 0) continue;
    std::vector<std::string_view> names(all_.size());
    std::ranges::transform(all_, names.begin(), &Parameter::name);
    throw BadValue(
        given.key(),
        "it is no parameter of the task." +
            (names.empty() ? "" : fmt::format(" The nearest is {}.", quote(nearest(given.key(), names)))));
  }
  for (const Parameter& parameter : all_) {
    if (member(input, parameter.name).is_null() && !parameter.fallback.is_null())
      input[parameter.name] = parameter.fallback;
    const Json& value = member(input, parameter.name);
    if (value.is_null() && parameter.is_required) throw BadValue(parameter.name, "a value is required.");
    if (value.is_null()) continue;
    check_value(parameter, value);
    refuse_secrets_in(parameter.name, value_as_text(value));
  }
  return input;
}

void Parameters::refuse_secrets_in(const std::string& name, const std::string& text) const {
  for (const std::string& secret : secret_names_) {
    if (text.find("{{" + secret) != std::string::npos || text.find(secret + "}}") != std::string::npos)
      throw BadValue(name,
                     fmt::format("it names the secret {}, which only the task's own words may do.", secret));
  }
}

}  // namespace glovebox::gateway

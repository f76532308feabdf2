#include "glovebox/protocol/event.hpp"

#include "glovebox/protocol/door.hpp"
#include "record_codec.hpp"

namespace glovebox {
namespace {

// Text comes a token at a time, and a time on each would double its size.
bool has_time(std::string_view event_name) {
  return event_name != event::Text::kName;
}

template <typename T>
Json schema_of() {
  if constexpr (codec::Record<T>) {
    Json schema = {{"type", "object"}, {"required", Json::array()}, {"properties", Json::object()}};
    codec::for_each_member<T>([&]<typename Member>(std::string_view key, Member T::* /*pointer*/) {
      schema["properties"][key] = schema_of<Member>();
      if (!codec::kIs<Member, std::optional>) schema["required"].push_back(key);
    });
    return schema;
  } else if constexpr (codec::NamedEnum<T>) {
    return {{"type", "string"}, {"enum", codec::names_of<T>()}};
  } else if constexpr (codec::kIs<T, std::optional>) {
    return schema_of<typename T::value_type>();
  } else if constexpr (codec::kIs<T, Nullable>) {
    Json schema = schema_of<typename T::value_type>();
    schema["type"] = Json::array({schema["type"], "null"});
    return schema;
  } else if constexpr (codec::kIs<T, std::vector>) {
    return {{"type", "array"}, {"items", schema_of<typename T::value_type>()}};
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return {{"type", "string"}, {"format", "date-time"}};
  } else if constexpr (std::is_same_v<T, Json>) {
    return Json::object();
  } else {
    return {{"type", std::is_integral_v<T> && !std::is_same_v<T, bool> ? "integer" : Json(T{}).type_name()}};
  }
}

// "tool_call" gives "ToolCallEvent".
std::string schema_name(std::string_view event_name) {
  std::string name;
  for (const std::string_view word : split(event_name, '_'))
    name.append(1, static_cast<char>(std::toupper(word.front()))).append(word.substr(1));
  return name + "Event";
}

}  // namespace

std::string_view name_of(const Event& event) {
  return std::visit([](const auto& known) { return known.kName; }, event);
}

std::string event_data(Event event, const std::string& turn_id, Timestamp time) {
  const bool is_timed = has_time(name_of(event));
  Json data = std::visit([](auto& known) { return codec::write(std::move(known)); }, event);
  data["turn_id"] = turn_id;
  if (is_timed) data["time"] = codec::write(time);
  return to_text(data);
}

std::optional<Event> parse_event(std::string_view name, std::string_view data) {
  return codec::read_named<Event>(name, parse_json(data, door::kMaxMessageDepth));
}

Json event_schemas() {
  Json schemas;
  Json& any = schemas["Event"] = {
      {"type", "object"},
      {"description",
       "One event of a stream. Its data is one line of JSON. Ignore names that you do not know."},
      {"required", {"id", "event", "data"}},
      {"properties",
       {{"id", {{"type", "string"}, {"pattern", "^[0-9]+$"}}},
        {"event", {{"type", "string"}}},
        {"data", {{"type", "string"}, {"contentMediaType", "application/json"}}}}}};
  codec::for_each_alternative<Event>([&]<typename T>(std::type_identity<T>) {
    const std::string name = schema_name(T::kName);
    Json& data = schemas[name] = schema_of<T>();
    data["description"] = T::kMeaning;
    const auto add = [&data](const char* key, Json schema) {
      data["properties"][key] = std::move(schema);
      data["required"].push_back(key);
    };
    add("turn_id", schema_of<std::string>());
    if (has_time(T::kName)) add("time", schema_of<Timestamp>());

    Json choice;
    choice["properties"]["event"]["const"] = T::kName;
    choice["properties"]["data"] = {{"contentMediaType", "application/json"},
                                    {"contentSchema", {{"$ref", "#/components/schemas/" + name}}}};
    any["oneOf"].push_back(std::move(choice));
  });
  return schemas;
}

}  // namespace glovebox

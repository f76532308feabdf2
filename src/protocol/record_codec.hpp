#pragma once

#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <cctype>
#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "glovebox/base/text.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/record.hpp"

// Records to and from JSON. Only this part includes it, so that the templates are compiled once.
namespace glovebox::codec {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <typename T>
concept Record = boost::describe::has_describe_members<T>::value;
template <typename T>
concept NamedEnum = boost::describe::has_describe_enumerators<T>::value;
// A Json in place of the braces would also find the library's own from_json, from its version 3.11.3 on.
template <typename T>
concept HasOwnReader = requires(T own) { from_json({}, own); };

// Calls the function with each member's key and pointer.
template <Record T, typename Function>
void for_each_member(const Function& function) {
  boost::mp11::mp_for_each<boost::describe::describe_members<T, boost::describe::mod_public>>(
      [&](auto member) {
        std::string_view key = member.name;
        if (key.ends_with('_')) key.remove_suffix(1);
        function(key, member.pointer);
      });
}

// Calls the function with a std::type_identity of each of the variant's alternatives.
template <typename Variant, typename Function>
void for_each_alternative(const Function& function) {
  boost::mp11::mp_for_each<boost::mp11::mp_transform<std::type_identity, Variant>>(function);
}

inline std::string snake_case(std::string_view enumerator) {
  std::string name;
  for (const unsigned char letter : enumerator.substr(1)) {
    if (std::isupper(letter) != 0 && !name.empty()) name += '_';
    name += static_cast<char>(std::tolower(letter));
  }
  return name;
}

// In the order of the values, which count from 0.
template <NamedEnum Enum>
std::vector<std::string> names_of() {
  std::vector<std::string> names;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>(
      [&](auto enumerator) { names.push_back(snake_case(enumerator.name)); });
  return names;
}

// A variant is an object with its alternative's members, and that one's kName under the key `tag`.
template <typename Variant>
Json write_tagged(Variant variant, std::string_view tag);
template <typename Variant>
Variant read_tagged(Json json, std::string_view tag);

template <typename T>
Json write(T value) {
  if constexpr (Record<T>) {
    Json object = Json::object();
    for_each_member<T>([&](std::string_view key, auto pointer) {
      auto& member = value.*pointer;
      if constexpr (kIs<std::remove_reference_t<decltype(member)>, std::optional>) {
        if (member) object[key] = write(std::move(*member));
      } else {
        object[key] = write(std::move(member));
      }
    });
    return object;
  } else if constexpr (NamedEnum<T>) {
    return names_of<T>().at(static_cast<std::size_t>(value));
  } else if constexpr (kIs<T, Nullable>) {
    return value ? write(std::move(*value)) : Json();
  } else if constexpr (kIs<T, std::vector>) {
    Json list = Json::array();
    for (auto& item : value) list.push_back(write(std::move(item)));
    return list;
  } else if constexpr (kIs<T, std::map>) {
    Json object = Json::object();
    for (auto& [key, item] : value) object[key] = write(std::move(item));
    return object;
  } else if constexpr (kIs<T, std::variant>) {
    return write_tagged(std::move(value), "kind");
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return to_rfc3339(value.unix_ms);
  } else if constexpr (std::is_same_v<T, mcp::ToolResult>) {
    return value.to_json();
  } else {
    return Json(std::move(value));
  }
}

inline void require_form(bool holds, std::string_view key) {
  if (!holds) throw Error(ErrorCode::kProtocol, "It sent a message with a wrong " + quote(key) + ".");
}

// Takes a member out of an object. Null if there is none.
inline Json take(Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() ? Json() : std::move(*found);
}

template <typename T>
T read(Json json, std::string_view key = "form");

template <typename T>
T read_value(Json json, std::string_view key) {
  T value{};
  if constexpr (Record<T>) {
    require_form(json.is_object(), key);
    for_each_member<T>([&]<typename Member>(std::string_view name, Member T::* pointer) {
      Json given = take(json, name);
      if (std::is_class_v<Member> || !given.is_null()) value.*pointer = read<Member>(std::move(given), name);
    });
  } else if constexpr (NamedEnum<T>) {
    const auto names = names_of<T>();
    const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    require_form(found != names.end(), key);
    value = static_cast<T>(found - names.begin());
  } else if constexpr (kIs<T, std::optional> || kIs<T, Nullable>) {
    value.emplace(read<typename T::value_type>(std::move(json), key));
  } else if constexpr (kIs<T, std::vector>) {
    require_form(json.is_array(), key);
    for (Json& item : json) value.push_back(read<typename T::value_type>(std::move(item), key));
  } else if constexpr (kIs<T, std::map>) {
    require_form(json.is_object(), key);
    for (const auto& item : json.items())
      value[item.key()] = read<typename T::mapped_type>(std::move(item.value()), key);
  } else if constexpr (std::is_arithmetic_v<T>) {
    const bool is_whole = std::is_unsigned_v<T> ? json.is_number_unsigned() : json.is_number_integer();
    require_form(std::is_same_v<T, bool> ? json.is_boolean()
                 : std::is_integral_v<T> ? is_whole
                                         : json.is_number(),
                 key);
    value = json.get<T>();
  } else {
    require_form(json.is_string(), key);
    auto& text = json.get_ref<std::string&>();
    if constexpr (std::is_same_v<T, Timestamp>) {
      value.unix_ms = parse_rfc3339(text).value_or(0);
    } else if constexpr (std::is_same_v<T, ErrorCode>) {
      value = error_code_named(text);
    } else {
      value = std::move(text);
    }
  }
  return value;
}

// A member that is missing or null keeps its default, and one that is not known is ignored. Throws kProtocol,
// and names the member, for one of the wrong type.
template <typename T>
T read(Json json, std::string_view key) {
  if constexpr (std::is_same_v<T, Json>) {
    return json;
  } else if constexpr (std::is_same_v<T, mcp::ToolResult>) {
    return mcp::ToolResult::from_json(json);
  } else if constexpr (kIs<T, std::variant>) {
    return read_tagged<T>(std::move(json), "kind");
  } else if constexpr (!Record<T> && HasOwnReader<T>) {
    return json.get<T>();
  } else {
    return json.is_null() ? T{} : read_value<T>(std::move(json), key);
  }
}

// The alternative with this kName, if there is one.
template <typename Variant>
std::optional<Variant> read_named(std::string_view name, Json json) {
  std::optional<Variant> found;
  for_each_alternative<Variant>([&]<typename T>(std::type_identity<T>) {
    if (name == T::kName) found = read<T>(std::exchange(json, {}));
  });
  return found;
}

template <typename Variant>
Json write_tagged(Variant variant, std::string_view tag) {
  const auto write_one = [tag](auto& alternative) {
    Json json = write(std::move(alternative));
    json[tag] = std::remove_reference_t<decltype(alternative)>::kName;
    return json;
  };
  return std::visit(write_one, variant);
}

template <typename Variant>
Variant read_tagged(Json json, std::string_view tag) {
  const std::string name = string_member(json, tag);
  std::optional<Variant> found = read_named<Variant>(name, std::move(json));
  if (!found) throw Error(ErrorCode::kProtocol, "It sent a message with an unknown " + quote(tag) + ".");
  return std::move(*found);
}

}  // namespace glovebox::codec

#include "glovebox/protocol/intent_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"

namespace glovebox {
namespace {

constexpr std::size_t kMaxParameters = 100;
constexpr std::string_view kPlaceholderOpens = "⟦";
constexpr std::string_view kPlaceholderCloses = "⟧";

struct Enclosure {
  std::string_view opens;
  std::string_view closes;
};
constexpr Enclosure kSecretBraces{"{{", "}}"};
constexpr std::array<Enclosure, 5> kEnclosures = {
    {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, kSecretBraces}};

bool is_alphanumeric_at(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// The position just past where it closes, or npos. An apostrophe, as in 'O'Brien', does not close.
std::size_t end_of_enclosed(std::string_view text, std::size_t at, const Enclosure& enclosure) {
  std::size_t end = text.find(enclosure.closes, at + enclosure.opens.size());
  while (end != std::string_view::npos && enclosure.opens != kSecretBraces.opens &&
         is_alphanumeric_at(text, end + enclosure.closes.size()))
    end = text.find(enclosure.closes, end + 1);
  return end == std::string_view::npos ? end : end + enclosure.closes.size();
}

}  // namespace

std::vector<std::string_view> enclosed_parts_of(std::string_view intent) {
  std::vector<std::string_view> parts;
  std::vector<Enclosure> closable(kEnclosures.begin(), kEnclosures.end());
  for (std::size_t at = 0; at < intent.size() && parts.size() < kMaxParameters; ++at) {
    const auto enclosure = std::ranges::find_if(closable, [&](const Enclosure& one) {
      return intent[at] == one.opens.front() && intent.substr(at).starts_with(one.opens);
    });
    if (enclosure == closable.end() || (at > 0 && is_alphanumeric_at(intent, at - 1))) continue;
    const std::size_t end = end_of_enclosed(intent, at, *enclosure);
    if (end == std::string_view::npos) {
      closable.erase(enclosure);
      continue;
    }
    parts.push_back(intent.substr(at, end - at));
    at = end - 1;
  }
  return parts;
}

IntentPattern pattern_of(std::string_view intent) {
  intent = trim(intent);
  IntentPattern pattern;
  std::size_t taken = 0;
  for (const std::string_view part : enclosed_parts_of(intent)) {
    const auto at = static_cast<std::size_t>(part.data() - intent.data());
    const auto* enclosure = std::ranges::find_if(
        kEnclosures, [part](const Enclosure& one) { return part.starts_with(one.opens); });
    const std::size_t mark = enclosure->opens == kSecretBraces.opens ? 0 : enclosure->opens.size();
    pattern.text +=
        escape_placeholders(intent.substr(taken, at - taken)) + placeholder_for(pattern.values.size());
    pattern.values.emplace_back(part.substr(mark, part.size() - 2 * mark));
    taken = at + part.size();
  }
  pattern.text += escape_placeholders(intent.substr(taken));
  return pattern;
}

IntentPattern pattern_of_marked(std::string_view marked, const std::vector<std::string>& data) {
  const IntentPattern outer = pattern_of(marked);
  // A value that is named twice is one parameter.
  std::vector<std::string> distinct;
  std::vector<std::string> renumbered;
  for (const std::string& value : outer.values) {
    const auto index = static_cast<std::size_t>(std::ranges::find(distinct, value) - distinct.begin());
    if (index == distinct.size()) distinct.push_back(value);
    renumbered.push_back(placeholder_for(index));
  }
  // One that no quotes enclose is a parameter all the same.
  for (std::size_t index = 0; index < data.size(); ++index) {
    for (const bool in_url : {false, true}) {
      const std::string placeholder = placeholder_for(index, in_url);
      if (outer.text.find(escape_placeholders(placeholder)) != std::string::npos)
        distinct.push_back(placeholder);
    }
  }
  for (std::string& value : distinct) value = fill_placeholders(value, data);
  return {fill_placeholders(outer.text, renumbered), std::move(distinct)};
}

std::string quoted_form(const IntentPattern& pattern) {
  std::vector<std::string> quoted;
  quoted.reserve(pattern.values.size());
  for (const std::string& value : pattern.values)
    quoted.push_back(value.starts_with(kSecretBraces.opens) ? value : to_text(value));
  return fill_placeholders(pattern.text, quoted);
}

std::vector<std::string> words_of(std::string_view text) {
  const auto is_in_word = [text](std::size_t at) {
    return is_alphanumeric_at(text, at) || (at < text.size() && static_cast<unsigned char>(text[at]) >= 0x80);
  };
  std::vector<std::string> words;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t begins = at;
    while (is_in_word(at)) ++at;
    if (at > begins) words.push_back(to_lower(text.substr(begins, at - begins)));
  }
  return words;
}

std::string placeholder_for(std::size_t index, bool in_url) {
  return fmt::format("{}{}{}{}", kPlaceholderOpens, index + 1, in_url ? "%" : "", kPlaceholderCloses);
}

std::string escape_placeholders(std::string_view text) {
  return replace_all(text, kPlaceholderOpens, fmt::format("{}{}", kPlaceholderOpens, kPlaceholderCloses));
}

std::string fill_placeholders(std::string_view text, const std::vector<std::string>& values) {
  std::string filled;
  for (;;) {
    const std::size_t opens = text.find(kPlaceholderOpens);
    const std::size_t closes = text.find(kPlaceholderCloses, opens);
    if (closes == std::string_view::npos) return filled + std::string(text);
    std::string_view inside = text.substr(0, closes).substr(opens + kPlaceholderOpens.size());
    const bool in_url = inside.ends_with('%');
    if (in_url) inside.remove_suffix(1);
    const auto number = static_cast<std::size_t>(parse_count(inside).value_or(0));
    filled += text.substr(0, opens);
    if (number == 0 || number > values.size()) {
      filled += kPlaceholderOpens;
    } else {
      filled += in_url ? percent_encode(values[number - 1]) : values[number - 1];
    }
    text.remove_prefix(closes + kPlaceholderCloses.size());
  }
}

Json fill_placeholders_in(Json value, const std::vector<std::string>& values) {
  if (value.is_string()) return fill_placeholders(value.get_ref<const std::string&>(), values);
  if (!value.is_structured()) return value;
  for (Json& inner : value) inner = fill_placeholders_in(std::move(inner), values);
  return value;
}

std::string site_of_url(std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return "";
  const std::size_t begins = url.find("//") + 2;
  const std::string_view authority = url.substr(0, url.find_first_of("/?#", begins)).substr(begins);
  return to_lower(fmt::format("{}{}", url.substr(0, begins), authority.substr(authority.rfind('@') + 1)));
}

}  // namespace glovebox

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

IntentPattern pattern_of(std::string_view intent) {
  intent = trim(intent);
  IntentPattern pattern;
  std::vector<Enclosure> closable(kEnclosures.begin(), kEnclosures.end());
  std::size_t taken = 0;
  for (std::size_t at = 0; at < intent.size() && pattern.values.size() < kMaxParameters; ++at) {
    const auto enclosure = std::ranges::find_if(closable, [&](const Enclosure& one) {
      return intent[at] == one.opens.front() && intent.substr(at).starts_with(one.opens);
    });
    if (enclosure == closable.end() || (at > 0 && is_alphanumeric_at(intent, at - 1))) continue;
    const std::size_t end = end_of_enclosed(intent, at, *enclosure);
    if (end == std::string_view::npos) {
      closable.erase(enclosure);
      continue;
    }
    std::string_view value = intent.substr(at, end - at);
    if (enclosure->opens != kSecretBraces.opens) {
      value.remove_prefix(enclosure->opens.size());
      value.remove_suffix(enclosure->closes.size());
    }
    pattern.text +=
        escape_placeholders(intent.substr(taken, at - taken)) + placeholder_for(pattern.values.size());
    pattern.values.emplace_back(value);
    taken = end;
    at = end - 1;
  }
  pattern.text += escape_placeholders(intent.substr(taken));
  return pattern;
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

std::string site_of_url(std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return "";
  const std::size_t begins = url.find("//") + 2;
  const std::string_view authority = url.substr(0, url.find_first_of("/?#", begins)).substr(begins);
  return to_lower(fmt::format("{}{}", url.substr(0, begins), authority.substr(authority.rfind('@') + 1)));
}

}  // namespace glovebox

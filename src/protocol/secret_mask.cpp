#include "glovebox/protocol/secret_mask.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

constexpr std::size_t kShortestCutValue = 4;
constexpr std::size_t kMaxReadings = 16;
constexpr std::string_view kEllipsis = "…";

bool begins_with(std::string_view text, std::string_view start) {
  return equals_ignoring_case(text.substr(0, start.size()), start);
}

std::vector<std::string> escapes_of(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  std::vector<std::string> escapes = {fmt::format("%{:02x}", code), fmt::format("%25{:02x}", code)};
  if (std::isalnum(code) != 0 || code >= 0x80) return escapes;
  escapes.insert(escapes.end(),
                 {std::string{'\\', byte}, std::string{'\\', '\\', '\\', byte},
                  fmt::format("\\u{:04x}", code), fmt::format("&#{};", code), fmt::format("&#x{:x};", code)});
  for (const auto& [plain, escape] : {std::pair{'&', "&amp;"},
                                      {'<', "&lt;"},
                                      {'>', "&gt;"},
                                      {'"', "&quot;"},
                                      {' ', "+"},
                                      {'\n', "\\n"},
                                      {'\t', "\\t"}}) {
    if (byte == plain) escapes.emplace_back(escape);
  }
  return escapes;
}

// Adds each place in the text at which a spelling of the byte that starts at `at` ends.
void read_byte(std::string_view text, std::size_t at, char byte, std::vector<std::size_t>& ends) {
  const std::string_view rest = text.substr(at);
  if (rest.empty()) return;
  if (begins_with(rest, {&byte, 1})) ends.push_back(at + 1);
  // A download's name has one of these for each character that a file's name cannot hold.
  const auto code = static_cast<unsigned char>(byte);
  if ((rest.front() == '_' || rest.front() == '-') && code < 0x80 && std::isalnum(code) == 0)
    ends.push_back(at + 1);
  if (std::string_view("%\\&+").find(rest.front()) == std::string_view::npos) return;
  for (const std::string& escape : escapes_of(byte)) {
    if (begins_with(rest, escape)) ends.push_back(at + escape.size());
  }
}

// The length of the spelling of the value with which the text starts, or 0. A value may itself hold what
// looks like an escape, so several readings are followed at once.
std::size_t spelling_length(std::string_view text, std::string_view value) {
  std::vector<std::size_t> ends;
  read_byte(text, 0, value.front(), ends);
  for (std::size_t matched = 1; matched < value.size() && !ends.empty(); ++matched) {
    std::vector<std::size_t> next;
    for (const std::size_t end : ends) {
      read_byte(text, end, value[matched], next);
      if (value[matched] == ' ' || value[matched] == '-' || value[matched] == '\n') next.push_back(end);
      for (const std::string_view gap : {" ", "-", "\n", "+", "%20", "*", "**", "`", "~~"}) {
        if (text.substr(end).starts_with(gap)) read_byte(text, end + gap.size(), value[matched], next);
      }
    }
    if (next.empty() && matched >= kShortestCutValue && text.substr(ends.back()).starts_with(kEllipsis))
      return ends.back();
    std::ranges::sort(next);
    next.erase(std::unique(next.begin(), next.end()), next.end());
    next.resize(std::min(next.size(), kMaxReadings));
    ends = std::move(next);
  }
  return ends.empty() ? 0 : ends.back();
}

}  // namespace

void SecretMask::add(const std::string& name, const std::string& value) {
  // Pages trim what they show.
  std::string core(trim(value));
  if (core.empty() || std::ranges::count(secrets_, core, &Secret::value) > 0) return;
  const auto shorter = [&core](const Secret& other) { return other.value.size() < core.size(); };
  const auto place = std::ranges::find_if(secrets_, shorter);
  secrets_.insert(place, {name, std::move(core)});
}

std::string SecretMask::in_text(std::string_view text) const {
  if (secrets_.empty()) return std::string(text);
  std::string masked;
  while (!text.empty()) {
    const std::size_t kept = placeholder_length(text);
    std::size_t hidden = 0;
    for (auto secret = secrets_.begin(); kept == 0 && hidden == 0 && secret != secrets_.end(); ++secret) {
      hidden = spelling_length(text, secret->value);
      if (hidden > 0) masked += "{{" + secret->name + "}}";
    }
    const std::size_t step = std::max({kept, hidden, std::size_t{1}});
    if (hidden == 0) masked += text.substr(0, step);
    text.remove_prefix(step);
  }
  return masked;
}

Json SecretMask::in_json(Json value) const {
  if (value.is_string()) return in_text(value.get_ref<const std::string&>());
  if (value.is_structured()) {
    for (Json& inner : value) inner = in_json(std::move(inner));
  }
  return value;
}

// A placeholder stays whole, even if a value is part of its name.
std::size_t SecretMask::placeholder_length(std::string_view text) const {
  if (!text.starts_with("{{")) return 0;
  for (const Secret& secret : secrets_) {
    if (text.starts_with("{{" + secret.name + "}}")) return secret.name.size() + 4;
  }
  return 0;
}

}  // namespace glovebox

#include "glovebox/protocol/secret_mask.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/base/text.hpp"

// Not a regular expression: for one value of 4 KiB, RE2 takes 0.2 s and over 20 MiB, and a mask may hold 200.
namespace glovebox {
namespace {

constexpr std::size_t kShortestCutValue = 4;
constexpr std::size_t kMaxReadings = 16;
constexpr std::string_view kEllipsis = "…";
// What pages and Markdown put between a value's characters.
constexpr std::array<std::string_view, 9> kGaps = {" ", "-", "\n", "+", "%20", "*", "**", "`", "~~"};

bool is_ascii_symbol(char byte) {
  return absl::ascii_isascii(byte) && !absl::ascii_isalnum(byte);
}

// A download's name has "_" or "-" for each character that a file's name cannot hold.
bool is_file_name_filler(char shown) {
  return shown == '_' || shown == '-';
}

bool stands_for(char shown, char byte) {
  return absl::ascii_tolower(shown) == absl::ascii_tolower(byte) ||
         (is_file_name_filler(shown) && is_ascii_symbol(byte));
}

bool may_begin_escape(char shown) {
  return shown == '%' || shown == '\\' || shown == '&' || shown == '+';
}

std::vector<std::string> list_escapes(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  std::vector<std::string> escapes = {fmt::format("%{:02x}", code), fmt::format("%25{:02x}", code)};
  if (!is_ascii_symbol(byte)) return escapes;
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

const std::vector<std::string>& escapes_of(char byte) {
  static const auto table = [] {
    std::array<std::vector<std::string>, 256> escapes;
    for (std::size_t code = 0; code < escapes.size(); ++code)
      escapes[code] = list_escapes(static_cast<char>(code));
    return escapes;
  }();
  return table[static_cast<unsigned char>(byte)];
}

struct SpellingMatch {
  const SecretMask::Secret* secret = nullptr;
  std::size_t length = 0;
};

// Matches a value byte by byte. A value may itself hold what looks like an escape, so several readings of
// the text are followed at once. The buffers are kept between matches, as one may begin at every byte.
class SpellingMatcher {
 public:
  // The first of the secrets with a spelling of which the text starts.
  SpellingMatch first_match(std::string_view text, const std::vector<SecretMask::Secret>& secrets) {
    // Most bytes can stand only for themselves, and one comparison then rules a secret out.
    const char first = absl::ascii_tolower(text.front());
    const bool is_literal = !may_begin_escape(first) && !is_file_name_filler(first);
    for (const SecretMask::Secret& secret : secrets) {
      if (is_literal && absl::ascii_tolower(secret.value.front()) != first) continue;
      if (const std::size_t length = match(text, secret.value); length > 0) return {&secret, length};
    }
    return {};
  }

 private:
  // The length of the spelling of the value with which the text starts, or 0.
  std::size_t match(std::string_view text, std::string_view value) {
    next_.clear();
    read_byte(text, 0, value.front());
    ends_.swap(next_);
    for (std::size_t matched = 1; matched < value.size() && !ends_.empty(); ++matched) {
      next_.clear();
      for (const std::size_t end : ends_) read_later_byte(text, end, value[matched]);
      if (next_.empty() && matched >= kShortestCutValue && text.substr(ends_.back()).starts_with(kEllipsis))
        return ends_.back();
      if (next_.size() > 1) {
        std::ranges::sort(next_);
        next_.erase(std::unique(next_.begin(), next_.end()), next_.end());
        next_.resize(std::min(next_.size(), kMaxReadings));
      }
      ends_.swap(next_);
    }
    return ends_.empty() ? 0 : ends_.back();
  }

  // Adds the end of each spelling of the byte that starts at `at`.
  void read_byte(std::string_view text, std::size_t at, char byte) {
    if (at == text.size()) return;
    if (stands_for(text[at], byte)) next_.push_back(at + 1);
    if (!may_begin_escape(text[at])) return;
    for (const std::string& escape : escapes_of(byte)) {
      if (equals_ignoring_case(text.substr(at, escape.size()), escape)) next_.push_back(at + escape.size());
    }
  }

  // After a value's first byte, a gap may come before a byte, and a separator may be left out.
  void read_later_byte(std::string_view text, std::size_t at, char byte) {
    read_byte(text, at, byte);
    if (byte == ' ' || byte == '-' || byte == '\n') next_.push_back(at);
    if (at == text.size() || !is_ascii_symbol(text[at])) return;
    for (const std::string_view gap : kGaps) {
      if (text[at] == gap.front() && text.substr(at).starts_with(gap)) read_byte(text, at + gap.size(), byte);
    }
  }

  std::vector<std::size_t> ends_;  // where each reading of the bytes so far ends
  std::vector<std::size_t> next_;
};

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
  SpellingMatcher matcher;
  while (!text.empty()) {
    const std::size_t kept = placeholder_length(text);
    const auto [secret, hidden] = kept == 0 ? matcher.first_match(text, secrets_) : SpellingMatch();
    const std::size_t step = std::max({kept, hidden, std::size_t{1}});
    if (secret != nullptr) {
      masked += "{{" + secret->name + "}}";
    } else {
      masked += text.substr(0, step);
    }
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

#include "schema_patterns.hpp"

#include <algorithm>
#include <optional>
#include <regex>
#include <utility>
#include <vector>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxPatternBytes = 500;
constexpr std::size_t kMaxPatterns = 64;
constexpr std::size_t kMaxPatternClasses = 256;
constexpr std::int64_t kMaxRegexStates = 100000;  // the library's own limit

std::size_t escape_length(std::string_view rest) {
  return rest.starts_with("\\c") ? 3 : 2;
}

// Of the class, count, escape or byte with which the text starts. One that is not closed takes all of it.
std::size_t pattern_token_length(std::string_view rest) {
  if (rest.front() == '\\') return escape_length(rest);
  if (rest.front() == '{') return std::min(rest.find('}'), rest.size()) + 1;
  if (rest.front() != '[') return 1;
  std::size_t at = 1;
  while (at < rest.size() && rest[at] != ']') {
    const std::string_view inner = rest.substr(at);
    if (inner.starts_with("[:") || inner.starts_with("[.") || inner.starts_with("[=")) {
      at += std::min(inner.find(inner[1], 2), inner.size()) + 2;
    } else {
      at += inner.front() == '\\' ? escape_length(inner) : 1;
    }
  }
  return at + 1;
}

// One that passes the limit counts as just past it.
std::optional<std::int64_t> parse_bound(std::string_view digits) {
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  return std::min(parse_count(digits).value_or(kMaxRegexStates + 1), kMaxRegexStates + 1);
}

// The states that a count such as {2,5} makes of so many, or nothing if it is malformed.
std::optional<std::int64_t> states_after_count(std::string_view count, std::int64_t states) {
  if (!count.ends_with('}')) return std::nullopt;
  const std::vector<std::string_view> bounds = split(count.substr(1, count.size() - 2), ',');
  const auto least = parse_bound(bounds.front());
  const auto most = bounds.back().empty() ? least : parse_bound(bounds.back());
  if (bounds.size() > 2 || !least || !most || *most < *least) return std::nullopt;
  return (states * std::max<std::int64_t>(*most, 1)) + *most - *least;
}

// A pattern with "." for each class and "*" for each count.
struct PatternSkeleton {
  std::string text;
  std::vector<std::string> classes;
  std::int64_t states = 0;  // the pattern itself would have these, and a few more
};

PatternSkeleton skeleton_of(std::string_view pattern) {
  PatternSkeleton skeleton;
  std::vector<std::int64_t> open_groups;  // the states before each
  std::int64_t before_atom = 0;
  while (!pattern.empty() && skeleton.states <= kMaxRegexStates) {
    std::string_view token = pattern.substr(0, pattern_token_length(pattern));
    pattern.remove_prefix(token.size());
    if (token.front() == '{') {
      const auto states = states_after_count(token, skeleton.states - before_atom);
      if (states) skeleton.states = before_atom + *states;
      token = states ? "*" : "{}";
    } else if (token == "(") {
      open_groups.push_back(skeleton.states);
    } else if (token == ")" && !open_groups.empty()) {
      before_atom = open_groups.back();
      open_groups.pop_back();
      ++skeleton.states;
    } else if (token.find_first_of("*+?:") != 0) {
      before_atom = skeleton.states++;
    }
    if (token.front() == '[' || (token.front() == '\\' && token.find_first_of("dDsSwW") == 1)) {
      skeleton.classes.emplace_back(std::exchange(token, "."));
    }
    skeleton.text += token;
  }
  return skeleton;
}

bool compiles_as_regex(const std::string& pattern) {
  try {
    std::ignore = std::regex(pattern);
    return true;
  } catch (const std::regex_error&) {
    return false;
  }
}

}  // namespace

std::string_view SchemaPatterns::add(const std::string& pattern) {
  constexpr std::string_view kMalformed =
      "the pattern is not a regular expression of ECMAScript 3, which has no \\p or look-behind";
  if (!patterns_.insert(pattern).second) return "";
  if (pattern.size() > kMaxPatternBytes || patterns_.size() > kMaxPatterns)
    return "a schema may have 64 patterns of 500 bytes at most";
  const PatternSkeleton skeleton = skeleton_of(pattern);
  if (skeleton.states > kMaxRegexStates)
    return "the pattern's counts are too large for a regular expression. Use \"maxLength\" for a length";
  for (const std::string& one : skeleton.classes) {
    if (classes_.insert(one).second && !compiles_as_regex(one)) return kMalformed;
    if (classes_.size() > kMaxPatternClasses)
      return "a schema's patterns may have 256 different classes, such as [a-z], at most";
  }
  return compiles_as_regex(skeleton.text) ? "" : kMalformed;
}

}  // namespace glovebox::gateway

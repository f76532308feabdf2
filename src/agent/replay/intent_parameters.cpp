#include "glovebox/agent/replay/intent_parameters.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"

namespace glovebox::agent {
namespace {

// Bytes past ASCII count as letters.
bool is_in_word(std::string_view text, std::size_t at) {
  if (at >= text.size()) return false;
  const auto byte = static_cast<unsigned char>(text[at]);
  return byte >= 0x80 || std::isalnum(byte) != 0;
}

// Curly quotes and guillemets are punctuation all the same.
bool is_quote_at(std::string_view text, std::size_t at) {
  return std::ranges::any_of(std::array<std::string_view, 6>{"“", "”", "‘", "’", "«", "»"}, [&](auto mark) {
    return text.substr(std::min(at, text.size())).starts_with(mark) || text.substr(0, at).ends_with(mark);
  });
}

bool splits_word(std::string_view text, std::size_t at) {
  return at > 0 && is_in_word(text, at - 1) && is_in_word(text, at) && !is_quote_at(text, at);
}

std::string without_parameters(std::string_view templated, std::size_t count) {
  return fill_placeholders(templated, std::vector<std::string>(count, " "));
}

}  // namespace

bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

std::string without_numbers(std::string_view text) {
  std::string plain;
  for (const std::string& word : words_of(text)) {
    if (!has_digit(word)) plain += word + " ";
  }
  return plain;
}

bool asks_for_answer(const IntentPattern& intent) {
  static const std::set<std::string> asking = {
      "answer",  "compare", "count", "describe", "explain", "extract",   "fetch",     "find",   "get",
      "give",    "how",     "list",  "look",     "quote",   "read",      "report",    "return", "retrieve",
      "say",     "show",    "tell",  "verify",   "what",    "summarise", "summarize", "when",   "where",
      "whether", "which",   "who",   "whose",    "why",     "check",     "see",       "know",   "if"};
  const std::string& text = intent.text;
  const std::vector<std::string> words = words_of(text);
  // To check a box is to tick it.
  const bool has_box = std::ranges::count(words, "box") + std::ranges::count(words, "checkbox") > 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string before = at == 0 ? "" : words[at - 1];
    const bool is_noun = (word == "list" || word == "report" || word == "quote" || word == "return") &&
                         (before == "the" || before == "a" || before == "my" || before == "our");
    const bool is_relative = word == "whose" && at > 0 && before != "and";
    if (asking.contains(word) && !is_noun && !is_relative && (word != "check" || !has_box)) return true;
  }
  return text.find('?') != std::string::npos || text.find("？") != std::string::npos;
}

IntentParameters::IntentParameters(IntentPattern pattern, std::string_view context)
    : pattern_(std::move(pattern)),
      request_words_(
          words_of(without_parameters(pattern_.text, values().size()) + " " + std::string(context))) {}

std::string IntentParameters::parameterize(std::string_view text, Form form) const {
  struct Spelling {
    std::string text;
    std::string placeholder;
  };
  std::vector<Spelling> spellings;
  for (std::size_t index = 0; index < values().size(); ++index) {
    const std::string& value = values()[index];
    if (trim(value).empty()) continue;
    spellings.push_back(
        {form == Form::kUrl ? percent_encode(value) : value, placeholder_for(index, form == Form::kUrl)});
    if (form != Form::kUrl) continue;
    spellings.push_back({replace_all(percent_encode(value), "%20", "+"), placeholder_for(index, true)});
    spellings.push_back({value, placeholder_for(index)});
  }
  std::ranges::stable_sort(spellings, std::greater(), [](const Spelling& one) { return one.text.size(); });
  std::string templated;
  std::size_t taken = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (splits_word(text, at)) continue;
    const auto found = std::ranges::find_if(spellings, [&](const Spelling& one) {
      const std::string_view here = text.substr(at, one.text.size());
      return (form == Form::kShown ? equals_ignoring_case(here, one.text) : here == one.text) &&
             !splits_word(text, at + here.size());
    });
    if (found == spellings.end()) continue;
    templated += escape_placeholders(text.substr(taken, at - taken)) + found->placeholder;
    taken = at + found->text.size();
    at = taken - 1;
  }
  return templated + escape_placeholders(text.substr(taken));
}

std::string IntentParameters::parameterize_shown(std::string_view text) const {
  return parameterize(text, Form::kShown);
}

std::string IntentParameters::parameterize_typed(std::string_view text) const {
  return parameterize(text, Form::kTyped);
}

std::string IntentParameters::parameterize_url(std::string_view url) const {
  return parameterize(url, Form::kUrl);
}

std::vector<std::string> IntentParameters::parameterize_shown(const std::vector<std::string>& texts) const {
  std::vector<std::string> templated;
  templated.reserve(texts.size());
  for (const std::string& text : texts) templated.push_back(parameterize_shown(text));
  return templated;
}

std::set<std::size_t> IntentParameters::placeholders_in(std::string_view templated) const {
  std::set<std::size_t> found;
  for (std::size_t index = 0; index < values().size(); ++index) {
    for (const bool in_url : {false, true}) {
      if (templated.find(placeholder_for(index, in_url)) != std::string_view::npos) found.insert(index);
    }
  }
  return found;
}

std::vector<std::string> IntentParameters::foreign_words(std::string_view templated) const {
  const std::string rest = without_parameters(templated, values().size());
  const bool is_secret = rest.starts_with("{{") && rest.find("}}") + 2 == rest.size();
  std::vector<std::string> words = words_of(is_secret ? "" : replace_all(rest, "%20", " "));
  std::erase_if(words,
                [this](const std::string& word) { return std::ranges::count(request_words_, word) > 0; });
  return words;
}

bool IntentParameters::is_named(std::string_view templated) const {
  const std::vector<std::string> words = words_of(templated);
  return !placeholders_in(templated).empty() ||
         (!words.empty() && !std::ranges::search(request_words_, words).empty());
}

}  // namespace glovebox::agent

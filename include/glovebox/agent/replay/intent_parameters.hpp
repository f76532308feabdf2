#pragma once

#include <set>
#include <string>
#include <vector>

#include "glovebox/protocol/intent_pattern.hpp"

namespace glovebox::agent {

// One intent's parameters, which it swaps for placeholders in any text, and back. It also knows the request's
// other words.
class IntentParameters {
 public:
  IntentParameters(IntentPattern pattern, std::string_view context);

  [[nodiscard]] const std::vector<std::string>& values() const { return pattern_.values; }

  // The text with a placeholder wherever a parameter stands as whole words. Shown text matches in any letter
  // case, typed text exactly, and a URL also in percent-encoding.
  [[nodiscard]] std::string parameterize_shown(std::string_view text) const;
  [[nodiscard]] std::string parameterize_typed(std::string_view text) const;
  [[nodiscard]] std::string parameterize_url(std::string_view url) const;
  [[nodiscard]] std::vector<std::string> parameterize_shown(const std::vector<std::string>& texts) const;
  [[nodiscard]] std::string fill(std::string_view templated) const {
    return fill_placeholders(templated, values());
  }

  // The same for a Python script, where a parameter counts only as a whole string literal. It is filled in
  // with escapes, so that no value can become code.
  [[nodiscard]] std::string parameterize_python(std::string_view script) const;
  [[nodiscard]] std::string fill_python(std::string_view templated) const;
  // Those that the script still has in some other form, and that would so keep their old value there.
  [[nodiscard]] std::set<std::size_t> left_in_python(std::string_view templated) const;

  // The parameters whose placeholders it has.
  [[nodiscard]] std::set<std::size_t> placeholders_in(std::string_view templated) const;
  // Its words that are no parameter, no secret's name, and nowhere in the request.
  [[nodiscard]] std::vector<std::string> foreign_words(std::string_view templated) const;
  // Whether it has a placeholder, or the request holds the whole of it.
  [[nodiscard]] bool is_named(std::string_view templated) const;

 private:
  enum class Form : std::uint8_t { kShown, kTyped, kUrl };
  [[nodiscard]] std::string parameterize(std::string_view text, Form form) const;

  IntentPattern pattern_;
  std::vector<std::string> request_words_;
};

bool has_digit(std::string_view text);
// For comparing texts whose ids and counts may differ.
std::string without_numbers(std::string_view text);

// Whether the intent is a question, or asks for something to be reported.
bool asks_for_answer(const IntentPattern& intent);

}  // namespace glovebox::agent

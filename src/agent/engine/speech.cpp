#include "glovebox/agent/engine/speech.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kNotFound = std::string_view::npos;
constexpr std::array<std::string_view, 14> kNeverLast = {"dr", "mr", "mrs", "ms", "mx",  "prof", "st",
                                                         "mt", "sr", "jr",  "vs", "rev", "gen",  "capt"};
constexpr std::array<std::string_view, 19> kBeforeNumbers = {
    "no",  "fig", "vol", "approx", "ext", "p",    "pp",  "jan", "feb", "mar",
    "apr", "jun", "jul", "aug",    "sep", "sept", "oct", "nov", "dec"};
constexpr std::array<std::string_view, 3> kWideStops = {"。", "！", "？"};
constexpr std::array<std::string_view, 9> kClosers = {"\"", "'", ")", "*", "_", "`", "~", "”", "’"};

bool is_word_byte(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte >= 0x80;
}

template <std::size_t kCount>
std::size_t prefix_length(std::string_view text, const std::array<std::string_view, kCount>& prefixes) {
  const auto found = std::ranges::find_if(prefixes, [text](auto prefix) { return text.starts_with(prefix); });
  return found == prefixes.end() ? 0 : found->size();
}

// Whether a full stop after `before` belongs to an abbreviation, an initial or a list's number.
bool stop_is_part_of_word(std::string_view before, unsigned char next) {
  if (parse_count(trim(before))) return true;
  const std::string_view spelled = before.substr(before.find_last_of(" \t(*_\"") + 1);
  const std::string word = to_lower(spelled);
  const bool is_initial = word.size() == 1 && spelled != word;
  const bool is_dotted =
      word.size() == 3 && word[1] == '.' && std::isalpha(static_cast<unsigned char>(word[0])) != 0;
  return is_initial || (is_dotted && word != "a.m" && word != "p.m") ||
         std::ranges::count(kNeverLast, word) > 0 ||
         (std::isdigit(next) != 0 && std::ranges::count(kBeforeNumbers, word) > 0);
}

// The length of the first sentence, or 0 while the text could still be one sentence.
std::size_t first_sentence_length(std::string_view text) {
  bool in_link = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '\n') return at + 1;
    if (byte == '[' || byte == ']') in_link = byte == '[';
    if (const auto length = prefix_length(text.substr(at), kWideStops); length > 0) return at + length;
    if (in_link || (byte != '.' && byte != '!' && byte != '?')) continue;

    std::size_t end = at + 1;
    while (const auto length = prefix_length(text.substr(end), kClosers)) end += length;
    const auto next = text.find_first_not_of(' ', end);
    if (next == kNotFound || next == end) continue;
    const auto next_byte = static_cast<unsigned char>(text[next]);
    if (std::islower(next_byte) != 0 || (byte == '.' && stop_is_part_of_word(text.substr(0, at), next_byte)))
      continue;
    return next;
  }
  return 0;
}

// Without the marks of a heading, a quotation or a list item.
std::string_view without_block_marks(std::string_view line) {
  for (;;) {
    line = trim(line);
    const std::string_view mark = line.substr(0, line.find(' '));
    if (mark.size() == line.size()) return line;
    const bool is_number =
        (mark.ends_with('.') || mark.ends_with(')')) && parse_count(mark.substr(0, mark.size() - 1));
    if (!is_number && mark.find_first_not_of("#>-*+") != kNotFound) return line;
    line.remove_prefix(mark.size());
  }
}

// "[text](address)" and "![text](address)" as "text".
std::string without_links(std::string_view line) {
  std::string plain;
  for (auto middle = line.find("]("); middle != kNotFound; middle = line.find("](")) {
    const auto open = line.rfind('[', middle);
    const auto close = line.find(')', middle);
    if (open == kNotFound || close == kNotFound) break;
    plain.append(line.substr(0, open > 0 && line[open - 1] == '!' ? open - 1 : open));
    plain.append(line.substr(open + 1, middle - open - 1));
    line.remove_prefix(close + 1);
  }
  return plain.append(line);
}

}  // namespace

std::string strip_markdown(std::string_view line) {
  line = without_block_marks(line);
  const bool is_table_row = line.starts_with('|') && line.ends_with('|') && line.size() > 1;
  if (is_table_row) line = line.substr(1, line.size() - 2);
  std::string text = replace_all(without_links(line), "~~", "");
  if (is_table_row) text = replace_all(replace_all(text, " |", "|"), "|", ",");

  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char before = at > 0 ? text[at - 1] : '\0';
    const char next = text[at + 1];
    const bool inside_word = is_word_byte(before) && is_word_byte(next);  // snake_case, 2*3
    const bool is_operator = before == ' ' && next == ' ';
    const bool is_emphasis = (text[at] == '*' || text[at] == '_') && !inside_word && !is_operator;
    if (text[at] != '`' && !is_emphasis) plain += text[at];
  }
  return std::string(trim(plain));
}

std::vector<std::string> SentenceSplitter::feed(std::string_view text) {
  pending_ += text;
  std::vector<std::string> sentences;
  while (const std::size_t length = first_sentence_length(pending_)) {
    add_spoken(std::string_view(pending_).substr(0, length), sentences);
    pending_.erase(0, length);
  }
  return sentences;
}

std::vector<std::string> SentenceSplitter::finish() {
  std::vector<std::string> sentences;
  add_spoken(pending_, sentences);
  *this = {};
  return sentences;
}

void SentenceSplitter::add_spoken(std::string_view piece, std::vector<std::string>& sentences) {
  if (trim(piece).starts_with("```")) {
    in_code_block_ = !in_code_block_;
  } else if (std::string plain = strip_markdown(piece);
             !in_code_block_ && std::ranges::any_of(plain, is_word_byte)) {
    sentences.push_back(std::move(plain));
  }
}

}  // namespace glovebox::agent

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "agent/browser/toolbox/outline.hpp"
#include "glovebox/base/text.hpp"

// Which line of a listing is which line of the one before. A page may draw the same row with new nodes, or
// another row with the same nodes, so a line's node is not the best evidence.

namespace glovebox::agent {
namespace {

// What is known of a line beside its own fields.
struct LineTraits {
  const Line* line = nullptr;
  std::string row;               // the same for the same row: its first ref, or else all its text
  std::string title;             // of its row, without a ref
  bool is_unique = false;        // no other line of its listing has its text
  std::string_view unique_name;  // if no other has that
  std::string_view first_name;   // its own, or else its first child's
  std::string item_names;        // of a list item: its own and its children's
};

std::vector<LineTraits> traits_of(const std::vector<Line>& lines) {
  const std::vector<std::size_t> titles = find_row_titles(lines);
  std::unordered_map<std::size_t, std::string> refs;
  std::unordered_map<std::size_t, std::string> texts;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (titles[at] == kNoLine) continue;
    if (refs[titles[at]].empty()) refs[titles[at]] = ref_in(lines[at].text);
    texts[titles[at]] += lines[at].text;
  }
  for (auto& [title, ref] : refs) {
    if (ref.empty()) ref = std::to_string(std::hash<std::string>()(texts[title]));
  }
  std::vector<LineTraits> traits;
  std::unordered_map<std::string_view, int> counts;
  std::unordered_map<std::string_view, int> name_counts;
  for (const Line& line : lines) {
    ++counts[line.text];
    ++name_counts[name_in(line.text)];
  }
  for (std::size_t at = 0; at < lines.size(); ++at) {
    traits.push_back({.line = &lines[at], .is_unique = counts[lines[at].text] == 1});
    std::string_view name = name_in(lines[at].text);
    const bool has_child = at + 1 < lines.size() && lines[at + 1].depth > lines[at].depth;
    // A text only repeats what names something else.
    if (lines[at].text.starts_with("text ")) name = {};
    traits.back().first_name = name.empty() && has_child ? name_in(lines[at + 1].text) : name;
    if (titles[at] == kNoLine) continue;
    if (name_counts[name] == 1) traits.back().unique_name = name;
    traits.back().row = refs[titles[at]];
    traits.back().title = without_ref(lines[titles[at]].text);
  }
  const std::vector<std::size_t> parents = find_parents(lines);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::size_t item = lines[at].text.starts_with("listitem") ? at : parents[at];
    if (lines[item].text.starts_with("listitem")) traits[item].item_names += name_in(lines[at].text);
  }
  return traits;
}

// What two lines must share to be paired, the best evidence first. An empty string pairs with nothing.
using Evidence = std::string (*)(const LineTraits&);
constexpr std::array<Evidence, 11> kEvidence = {
    [](const LineTraits& one) { return std::string(ref_in(one.line->text)); },
    [](const LineTraits& one) { return one.line->key + '\n' + one.row + '\n' + one.line->text; },
    [](const LineTraits& one) { return one.item_names; },
    [](const LineTraits& one) {
      return one.first_name.empty() ? "" : one.line->key + std::string(one.first_name);
    },
    [](const LineTraits& one) { return std::string(one.item_names.empty() ? "" : one.first_name); },
    [](const LineTraits& one) { return one.row.empty() ? "" : one.row + '\n' + one.line->text; },
    // A list that gives its nodes to other rows may also change their roles.
    [](const LineTraits& one) { return std::string(one.row.empty() ? "" : one.unique_name); },
    // A name that is lost must show as gone.
    [](const LineTraits& one) { return one.line->key + (name_in(one.line->text).empty() ? "" : "\""); },
    [](const LineTraits& one) { return one.title + '\n' + one.line->text; },
    [](const LineTraits& one) { return one.title + '\n' + without_ref(one.line->text); },
    // The last of a series is no longer known as a row.
    [](const LineTraits& one) { return one.is_unique ? one.line->text : ""; },
};

// Two listings, and for each line of the later one its partner in the earlier.
struct Pairing {
  const std::vector<Line>& before;
  const std::vector<Line>& after;
  std::vector<std::size_t> old_parents = find_parents(before);
  std::vector<std::size_t> parents = find_parents(after);
  std::vector<std::size_t> partners = std::vector<std::size_t>(after.size(), kNoLine);
};

// What every row has, such as an arrow, stays with its row, whichever row's node or place it now has.
void keep_with_parents(Pairing& pairing) {
  auto& [before, after, old_parents, parents, partners] = pairing;
  const auto is_settled = [&pairing](std::size_t at) {
    const std::size_t old = pairing.partners[at];
    if (old == kNoLine) return false;
    const std::string_view ref = ref_in(pairing.after[at].text);
    return pairing.parents[at] == at || pairing.partners[pairing.parents[at]] == pairing.old_parents[old] ||
           (!ref.empty() && ref == ref_in(pairing.before[old].text));
  };
  std::vector<std::size_t> takers(before.size(), kNoLine);
  for (std::size_t at = 0; at < after.size(); ++at) {
    if (partners[at] != kNoLine) takers[partners[at]] = at;
  }
  std::multimap<std::pair<std::size_t, std::string>, std::size_t> left_behind;
  for (std::size_t at = 0; at < before.size(); ++at) {
    const bool is_free = takers[at] == kNoLine || !is_settled(takers[at]);
    if (is_free && !before[at].is_gap && old_parents[at] != at)
      left_behind.emplace(std::pair(old_parents[at], without_ref(before[at].text)), at);
  }
  for (std::size_t at = 0; at < after.size(); ++at) {
    const bool has_children = at + 1 < after.size() && parents[at + 1] == at;
    if (parents[at] == at || has_children || is_settled(at)) continue;
    const auto own = left_behind.extract({partners[parents[at]], without_ref(after[at].text)});
    if (!own) continue;
    if (partners[at] != kNoLine) takers[partners[at]] = kNoLine;
    if (takers[own.mapped()] != kNoLine) partners[takers[own.mapped()]] = kNoLine;
    partners[at] = own.mapped();
    takers[own.mapped()] = at;
  }
}

// Whether a table has given a row's node to another record: its first words differ, and another cell too.
// Links that show under the mouse only add to those words.
bool is_other_record(std::string_view old_row, std::string_view row) {
  if (!old_row.starts_with("row ") || !row.starts_with("row ")) return false;
  const auto words_of = [](std::string_view text) {
    std::vector<std::string_view> cells = split(text, '|');
    std::erase_if(cells, [](std::string_view cell) {
      return cell.find('"') == std::string_view::npos || trim(cell).ends_with("\"\"");
    });
    for (std::string_view& cell : cells) cell = cell.substr(0, cell.rfind('"'));
    return cells;
  };
  const auto begins = [](std::string_view cell, std::string_view words) {
    return cell == words || cell.starts_with(std::string(words) + ' ');
  };
  const std::vector<std::string_view> old_cells = words_of(old_row);
  const std::vector<std::string_view> cells = words_of(row);
  return !cells.empty() && !old_cells.empty() && !begins(cells[0], old_cells[0]) &&
         !begins(old_cells[0], cells[0]) &&
         !std::ranges::equal(cells | std::views::drop(1), old_cells | std::views::drop(1));
}

// A container with no name, such as an alert, is known only by its node or by what it holds.
void part_empty_shells(Pairing& pairing) {
  auto& [before, after, old_parents, parents, partners] = pairing;
  std::vector<bool> kept_a_line(after.size());
  for (std::size_t at = after.size(); at-- > 0;) {
    const bool is_shell =
        after[at].text.find(' ') == std::string::npos && at + 1 < after.size() && parents[at + 1] == at;
    const Line* old = partners[at] == kNoLine ? nullptr : &before[partners[at]];
    if (is_shell && !kept_a_line[at] && old != nullptr && old->text == after[at].text &&
        old->key != after[at].key)
      partners[at] = kNoLine;
    if (partners[at] != kNoLine) kept_a_line[parents[at]] = true;
  }
}

// Another thing of the same name, in another list or new and of another role, is not the one that is gone.
void part_namesakes(Pairing& pairing) {
  auto& [before, after, old_parents, parents, partners] = pairing;
  std::unordered_set<std::string_view> old_keys;
  for (const Line& line : before) old_keys.insert(line.key);
  std::unordered_set<std::string_view> new_items;
  for (std::size_t at = 0; at < after.size(); ++at) {
    if (partners[at] == kNoLine && after[at].text.starts_with("listitem \""))
      new_items.insert(name_in(after[at].text));
  }
  const auto role_of = [](const Line& line) { return role_in(line.text); };
  for (std::size_t at = 0; at < after.size(); ++at) {
    const std::size_t old = partners[at];
    if (old == kNoLine) continue;
    const std::size_t parent = partners[parents[at]];
    if (before[old].key == after[at].key) {
      // A list has given the node to another item.
      const bool are_controls = !ref_in(before[old].text).empty() && !ref_in(after[at].text).empty();
      const std::string_view old_name = name_in(before[old].text);
      const std::string_view name = name_in(after[at].text);
      const bool are_items = role_of(after[at]) == "listitem" && !old_name.empty() && !name.empty();
      // A count may change in an item's title, but not how it begins.
      const bool is_other_title =
          parents[at] + 1 == at && role_of(after[at - 1]) == "listitem" &&
          name_in(after[at - 1].text).empty() &&
          old_name.substr(0, old_name.find(' ', 1)) != name.substr(0, name.find(' ', 1));
      const bool is_unlike = is_other_title || role_of(before[old]) != role_of(after[at]) ||
                             new_items.contains(old_name) ||
                             (parent != kNoLine && parent != old_parents[old]);
      if (old_name != name && (are_items || (are_controls && is_unlike))) partners[at] = kNoLine;
      if (is_other_record(before[old].text, after[at].text)) partners[at] = kNoLine;
      continue;
    }
    const bool is_elsewhere = parent != kNoLine
                                  ? parent != old_parents[old]
                                  : role_of(after[parents[at]]) != role_of(before[old_parents[old]]);
    const bool is_of_new_kind =
        !old_keys.contains(after[at].key) && role_of(before[old]) != role_of(after[at]);
    if ((is_elsewhere || is_of_new_kind) && ref_in(before[old].text) != ref_in(after[at].text))
      partners[at] = kNoLine;
  }
}

}  // namespace

std::string_view role_in(std::string_view text) {
  return text.substr(0, text.find(' '));
}

std::string_view name_in(std::string_view text) {
  const std::size_t start = text.find(' ');
  if (start == std::string_view::npos || !text.substr(start).starts_with(" \"")) return {};
  return text.substr(start, text.find('"', start + 2) - start);
}

std::string_view ref_in(std::string_view text) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && text.substr(at).starts_with("[e")) {
      return text.substr(at, text.find(']', at) - at + 1);
    }
  }
  return {};
}

std::string without_ref(const std::string& text) {
  const std::string_view ref = ref_in(text);
  if (ref.empty()) return text;
  return std::string(text).erase(static_cast<std::size_t>(ref.data() - text.data()), ref.size());
}

std::vector<std::size_t> find_row_titles(const std::vector<Line>& lines) {
  std::unordered_map<std::string_view, std::size_t> by_key;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].row == lines[at].key) by_key.emplace(lines[at].key, at);
  }
  std::vector<std::size_t> titles(lines.size(), kNoLine);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (const auto found = by_key.find(lines[at].row); found != by_key.end()) titles[at] = found->second;
  }
  return titles;
}

std::vector<std::size_t> pair_lines(const std::vector<Line>& before, const std::vector<Line>& after) {
  const std::vector<LineTraits> old_traits = traits_of(before);
  const std::vector<LineTraits> new_traits = traits_of(after);
  Pairing pairing{before, after};
  std::vector<std::size_t>& partners = pairing.partners;
  std::vector<bool> is_taken(before.size());
  for (const Evidence evidence : kEvidence) {
    std::unordered_map<std::string, std::deque<std::size_t>> waiting;
    for (std::size_t at = 0; at < before.size(); ++at) {
      if (!is_taken[at] && !before[at].is_gap) waiting[evidence(old_traits[at])].push_back(at);
    }
    waiting.erase("");
    for (std::size_t at = 0; at < after.size() && !waiting.empty(); ++at) {
      if (partners[at] != kNoLine || after[at].is_gap) continue;
      const auto found = waiting.find(evidence(new_traits[at]));
      if (found == waiting.end() || found->second.empty()) continue;
      partners[at] = found->second.front();
      is_taken[partners[at]] = true;
      found->second.pop_front();
    }
  }
  keep_with_parents(pairing);
  part_namesakes(pairing);
  part_empty_shells(pairing);
  return partners;
}

}  // namespace glovebox::agent

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "agent/browser/toolbox/outline.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// Lines that are gone: so many are shown at least, and so many if they are rows or texts that stood alone.
constexpr std::size_t kRemovalsShown = 6;
constexpr std::size_t kMostRemovalsShown = 16;
constexpr std::size_t kMostLinesBeside = 12;  // further on, a line is only in the same part of the page

// Marks the most of these lines that kept their order: a longest increasing subsequence.
void mark_in_order(const std::vector<std::size_t>& lines, const std::vector<std::size_t>& partners,
                   std::vector<std::size_t>& previous, std::vector<bool>& unmoved) {
  std::vector<std::size_t> tails;
  for (const std::size_t at : lines) {
    const auto place = std::ranges::lower_bound(tails, partners[at], {},
                                                [&partners](std::size_t tail) { return partners[tail]; });
    if (place != tails.begin()) previous[at] = *(place - 1);
    if (place == tails.end()) {
      tails.push_back(at);
    } else {
      *place = at;
    }
  }
  for (std::size_t at = tails.back(); at != kNoLine; at = previous[at]) unmoved[at] = true;
}

// Lines that stayed under their parent are compared only with each other. Else a card of many lines would
// outweigh the titles that it was dragged past.
std::vector<bool> find_unmoved(const std::vector<std::size_t>& old_parents,
                               const std::vector<std::size_t>& parents,
                               const std::vector<std::size_t>& partners) {
  std::unordered_map<std::size_t, std::vector<std::size_t>> siblings;
  for (std::size_t at = 0; at < partners.size(); ++at) {
    if (partners[at] == kNoLine) continue;
    const bool has_stayed = parents[at] != at && partners[parents[at]] == old_parents[partners[at]];
    siblings[has_stayed ? parents[at] : kNoLine].push_back(at);
  }
  std::vector<std::size_t> previous(partners.size(), kNoLine);
  std::vector<bool> unmoved(partners.size());
  for (const auto& [parent, lines] : siblings) mark_in_order(lines, partners, previous, unmoved);
  return unmoved;
}

// Whether a line that has no partner lies where the old listing had a gap, and so may not be new. A gap is
// taken to have gone with the line that led to it.
bool was_unwalked(const std::vector<Line>& before, const std::vector<bool>& is_gone,
                  const std::vector<std::size_t>& partners, std::size_t at) {
  std::size_t from = 0;
  std::size_t to = before.size();
  for (std::size_t other = 0; other < partners.size() && to == before.size(); ++other) {
    if (partners[other] != kNoLine) (other < at ? from : to) = partners[other];
  }
  for (; from < to; ++from) {
    if (before[from].is_gap && (from == 0 || !is_gone[from - 1])) return true;
  }
  return false;
}

// Whether new lines border on a gap where others are gone. Drawn again in it, those would not be seen.
bool may_be_pushed_out(const std::vector<Line>& after, const std::vector<bool>& is_gone,
                       const std::vector<std::size_t>& partners) {
  std::size_t next_old = 0;
  for (std::size_t at = 0; at < after.size(); ++at) {
    const bool borders_new = after[at].is_gap && ((at > 0 && partners[at - 1] == kNoLine) ||
                                                  (at + 1 < after.size() && partners[at + 1] == kNoLine));
    if (borders_new && std::find(is_gone.begin() + static_cast<std::ptrdiff_t>(next_old), is_gone.end(),
                                 true) != is_gone.end())
      return true;
    if (partners[at] != kNoLine && !after[at].is_gap) next_old = partners[at] + 1;
  }
  return false;
}

// For a container with no name, which gets a new ref whenever it is drawn again.
bool differs_only_by_ref(const Line& old, const Line& line) {
  const bool is_container = line.text.find('"') == std::string::npos && !line.text.starts_with("clickable");
  return is_container && old.depth == line.depth && without_ref(old.text) == without_ref(line.text);
}

// The same for rows that have no line of their own: a few old texts among new lines are shown with them.
void mark_enclosed(const std::vector<Line>& lines, std::vector<char>& marks) {
  constexpr std::size_t kFew = 3;
  for (std::size_t at = 0, last_new = kNoLine; at < marks.size(); ++at) {
    if (marks[at] == '+' && last_new != kNoLine && at - last_new <= kFew + 1) {
      for (std::size_t between = last_new + 1; between < at; ++between) {
        if (marks[between] == '\0') marks[between] = ' ';
      }
    }
    if (marks[at] == '+') last_new = at;
    if (marks[at] == '\0' && (lines[at].is_gap || !lines[at].text.starts_with("text "))) last_new = kNoLine;
  }
}

// A new form would look whole without the few controls that it took over from the old one.
void mark_inherited(const std::vector<std::size_t>& parents, std::vector<char>& marks) {
  constexpr int kFew = 6;
  std::vector<int> unmarked(marks.size());
  for (std::size_t at = 0; at < marks.size(); ++at) unmarked[parents[at]] += marks[at] == '\0' ? 1 : 0;
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (marks[at] == '\0' && marks[parents[at]] == '+' && unmarked[parents[at]] <= kFew) marks[at] = ' ';
  }
}

std::vector<char> mark_lines(const Listing& earlier, std::vector<Line>& after,
                             const std::vector<std::size_t>& parents, const std::vector<bool>& is_gone,
                             const std::vector<std::size_t>& partners) {
  const std::vector<Line>& before = earlier.lines;
  const std::vector<std::size_t> old_parents = find_parents(before);
  const std::vector<bool> unmoved = find_unmoved(old_parents, parents, partners);
  std::vector<char> marks(after.size());
  for (std::size_t at = 0; at < after.size(); ++at) {
    Line& line = after[at];
    if (line.is_gap) continue;
    if (const auto seen = earlier.seen_elsewhere.find(line.key); seen != earlier.seen_elsewhere.end()) {
      line.shown = seen->second == line.text;
      if (line.shown) continue;
    }
    if (partners[at] == kNoLine) {
      if (line.on_screen || !was_unwalked(before, is_gone, partners, at)) marks[at] = '+';
      continue;
    }
    const Line& old = before[partners[at]];
    const std::size_t parent_before = partners[parents[at]];
    const bool is_leaf = at + 1 == after.size() || after[at + 1].depth <= line.depth;
    const bool kept_its_ref = !ref_in(line.text).empty() && ref_in(line.text) == ref_in(old.text);
    if (is_leaf && marks[parents[at]] == '+' && !kept_its_ref) {
      // A new row must be whole, though an old one had some of the same texts.
      marks[at] = '+';
    } else if (old.text != line.text && (is_leaf || !differs_only_by_ref(old, line))) {
      marks[at] = '~';
    } else if (!old.shown) {
      if (line.on_screen && !old.on_screen) marks[at] = '+';
    } else if (!unmoved[at] || (parent_before != kNoLine && parent_before != old_parents[partners[at]])) {
      marks[at] = old.text == line.text ? '>' : '+';
    } else {
      line.shown = true;
    }
  }
  return marks;
}

std::vector<bool> find_gone(const Listing& before, const Listing& after,
                            const std::vector<std::size_t>& partners) {
  const std::unordered_set<std::size_t> kept(partners.begin(), partners.end());
  const std::unordered_set<std::string_view> elsewhere(after.elsewhere.begin(), after.elsewhere.end());
  std::vector<bool> is_gone(before.lines.size());
  for (std::size_t at = 0; at < is_gone.size(); ++at)
    is_gone[at] = !kept.contains(at) && !elsewhere.contains(before.lines[at].key);
  // An item's first words go on its own line, once they are no longer a control.
  for (std::size_t at = 0; at < partners.size(); ++at) {
    const std::size_t item = partners[at];
    if (item == kNoLine || item + 1 == is_gone.size() || !name_in(before.lines[item].text).empty()) continue;
    const Line& child = before.lines[item + 1];
    const std::string_view name = name_in(after.lines[at].text);
    if (child.depth > before.lines[item].depth && !name.empty() && name == name_in(child.text))
      is_gone[item + 1] = false;
  }
  return is_gone;
}

// So that what scrolls back into view is not taken for new.
void remember_lines_elsewhere(const Listing& before, Listing& after) {
  const std::unordered_set<std::string_view> elsewhere(after.elsewhere.begin(), after.elsewhere.end());
  for (const Line& line : before.lines) {
    if (line.shown && elsewhere.contains(line.key)) after.seen_elsewhere.emplace(line.key, line.text);
  }
  for (const auto& seen : before.seen_elsewhere) {
    if (elsewhere.contains(seen.first)) after.seen_elsewhere.insert(seen);
  }
}

// Whether the line that names a row stands beside the line `at`, and does not hold it.
bool is_neighbour(const std::vector<std::size_t>& parents, std::size_t title, std::size_t at) {
  while (at != title && parents[at] != at) at = parents[at];
  return at != title;
}

// A row that is gone takes one line, without the buttons that every row has.
std::vector<Removal> describe_removals(const std::vector<Line>& lines, const std::vector<bool>& is_gone) {
  using enum Removal::Rank;
  const std::vector<std::size_t> parents = find_parents(lines);
  const std::vector<std::size_t> titles = find_row_titles(lines);
  std::unordered_map<std::size_t, std::string> rest_of_row;
  std::unordered_map<std::string, int> counts;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    ++counts[without_ref(lines[at].text)];
    if (!is_gone[at] || titles[at] == kNoLine || titles[at] == at) continue;
    std::string& rest = rest_of_row[titles[at]];
    // An item that has no words of its own goes by its first control's.
    if (at == titles[at] + 1 && !ref_in(lines[at].text).empty() &&
        lines[titles[at]].text.find('"') == std::string::npos)
      rest += " | " + lines[at].text;
    if (!lines[at].text.starts_with("text ")) continue;
    const bool follows_control = rest.empty() && !ref_in(lines[titles[at]].text).empty();
    rest += follows_control && is_neighbour(parents, titles[at], at) ? " beside" : " |";
    rest += lines[at].text.substr(4);
  }
  std::vector<Removal> removals;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    // A heading with no words of its own is told by the control in it.
    if (!is_gone[at] || lines[at].text.starts_with("heading level=")) continue;
    const std::size_t title = titles[at];
    std::size_t outermost = at;
    while (title != kNoLine && parents[outermost] != outermost && titles[parents[outermost]] == title)
      outermost = parents[outermost];
    const bool is_inner = parents[outermost] != outermost && is_gone[parents[outermost]];
    Removal removal{clip(lines[at].text, 80), ref_in(lines[at].text).empty() ? kText : kControl};
    if (title == at && rest_of_row.contains(at)) {
      removal = {clip(lines[at].text + rest_of_row[at], 160), kRow};
    } else if (title != kNoLine && title != at && !is_gone[title] &&
               (!is_neighbour(parents, title, at) || at < title + kMostLinesBeside)) {
      removal.text += (is_neighbour(parents, title, at) ? " beside " : " in ") + clip(lines[title].text, 60);
    }
    if (is_inner) removal.rank = kInner;
    if (title != kNoLine && title != at && is_gone[title]) {
      const bool is_own_control =
          !ref_in(lines[at].text).empty() && counts[without_ref(lines[at].text)] == 1 &&
          (is_neighbour(parents, title, at) || lines[title].text.starts_with("region"));
      removal.rank = is_own_control ? kInner : kToldWithItsRow;
    }
    removals.push_back(std::move(removal));
  }
  return removals;
}

// In the page's order. If some must be left out, those are the ones that matter least.
std::string print_removals(std::vector<Removal> removals) {
  using enum Removal::Rank;
  std::erase_if(removals, [](const Removal& removal) { return removal.rank == kToldWithItsRow; });
  std::vector<std::size_t> order(removals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&removals](std::size_t at) { return std::pair(removals[at].rank, at); });
  const auto weighty = static_cast<std::size_t>(
      std::ranges::count_if(removals, [](const Removal& removal) { return removal.rank <= kText; }));
  std::size_t count = std::clamp(weighty, kRemovalsShown, kMostRemovalsShown);
  if (order.size() <= count + 1) count = order.size();
  const auto rows_left = std::count_if(order.begin() + static_cast<std::ptrdiff_t>(count), order.end(),
                                       [&removals](std::size_t at) { return removals[at].rank == kRow; });
  order.resize(count);
  std::ranges::sort(order);
  std::string text;
  for (const std::size_t at : order) text += fmt::format("- {}\n", removals[at].text);
  if (count == removals.size()) return text;
  const std::string rows = rows_left > 0 ? fmt::format(", of which {} are whole rows", rows_left) : "";
  return text + fmt::format("- ({} more lines{})\n", removals.size() - count, rows);
}

// The row that has moved up into the place of one that is gone shows where that was.
void mark_successors(const std::vector<Line>& before, const std::vector<bool>& is_gone,
                     const std::vector<std::size_t>& partners, std::vector<char>& marks) {
  const std::vector<std::size_t> titles = find_row_titles(before);
  std::unordered_set<std::size_t> successors;
  std::string_view removed_role;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (titles[at] != at) continue;
    if (!removed_role.empty() && role_in(before[at].text) == removed_role && before[at].shown)
      successors.insert(at);
    removed_role = is_gone[at] ? role_in(before[at].text) : "";
  }
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (marks[at] == '\0' && successors.contains(partners[at])) marks[at] = ' ';
  }
}

// A part at the top level, such as a sidebar, that lost nothing and kept most of its lines is given by its
// changes.
std::vector<Line> with_kept_parts_folded(const std::vector<Line>& before, const std::vector<Line>& lines,
                                         const std::vector<char>& marks, const std::vector<bool>& is_gone,
                                         const std::vector<std::size_t>& partners) {
  const auto end_of = [](const std::vector<Line>& all, std::size_t at) {
    for (++at; at < all.size() && all[at].depth > 0;) ++at;
    return static_cast<std::ptrdiff_t>(at);
  };
  std::vector<Line> page;
  for (std::size_t first = 0; first < lines.size();) {
    const auto end = static_cast<std::size_t>(end_of(lines, first));
    const std::size_t old = partners[first];
    std::size_t kept = 0;
    for (std::size_t at = first; at < end; ++at) kept += lines[at].shown && marks[at] == '\0' ? 1 : 0;
    const bool folds = old != kNoLine && kept >= 3 && 2 * kept > end - first &&
                       std::count(is_gone.begin() + static_cast<std::ptrdiff_t>(old),
                                  is_gone.begin() + end_of(before, old), true) == 0;
    for (std::size_t at = first; at < end; ++at) {
      if (folds && at > first && lines[at].shown && marks[at] == '\0') continue;
      page.push_back(lines[at]);
      if (folds && at == first)
        page.back().text += kept + 1 >= end - first ? " (as before)" : " (as before, but for these)";
    }
    first = end;
  }
  return page;
}

void mark_shown(const std::vector<Line>& printed, Listing& after) {
  std::unordered_set<std::string_view> shown;
  for (const Line& line : printed) {
    if (line.shown) shown.insert(line.key);
  }
  for (Line& line : after.lines) line.shown = line.shown || shown.contains(line.key);
}

}  // namespace

Changes compare_listings(const Listing& before, Listing& after) {
  const std::vector<std::size_t> partners = pair_lines(before.lines, after.lines);
  std::vector<bool> is_gone = find_gone(before, after, partners);
  const std::vector<std::size_t> parents = find_parents(after.lines);
  std::vector<char> marks = mark_lines(before, after.lines, parents, is_gone, partners);
  remember_lines_elsewhere(before, after);
  Changes changes;
  for (std::size_t at = 1; at < is_gone.size(); ++at)
    changes.lost_a_gap = changes.lost_a_gap || (before.lines[at].is_gap && is_gone[at] && is_gone[at - 1]);
  // A search or a script may have shown the model what was on screen, though no listing did.
  for (std::size_t at = 0; at < is_gone.size(); ++at) {
    const Line& line = before.lines[at];
    if (!is_gone[at] || line.shown || (line.on_screen && !line.is_gap)) continue;
    is_gone[at] = false;
    if (!line.is_gap) ++changes.removed_unseen;
  }
  const std::vector<std::size_t> titles = find_row_titles(after.lines);
  mark_successors(before.lines, is_gone, partners, marks);
  mark_enclosed(after.lines, marks);
  mark_inherited(parents, marks);
  // A change means little without the row that it is in, and a move without the line that it now follows.
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (marks[at] == '\0' || marks[at] == ' ') continue;
    if (marks[parents[at]] == '\0') marks[parents[at]] = ' ';
    if (titles[at] != kNoLine && marks[titles[at]] == '\0') marks[titles[at]] = ' ';
    // What is new may begin in a part that was not walked.
    if (at > 0 && marks[at - 1] == '\0' && marks[at] == (after.lines[at - 1].is_gap ? '+' : '>'))
      marks[at - 1] = ' ';
  }
  std::vector<int> depths(marks.size());
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (after.lines[at].shown) ++changes.unchanged;
    if (parents[at] != at) depths[at] = depths[parents[at]] + (marks[parents[at]] == '\0' ? 0 : 1);
    if (marks[at] == '\0') continue;
    changes.lines.push_back(after.lines[at]);
    changes.lines.back().mark = marks[at];
    changes.lines.back().depth = depths[at];
    if (marks[at] == '~' && without_ref(before.lines[partners[at]].text) == without_ref(after.lines[at].text))
      changes.lines.back().text += " (new ref)";
  }
  changes.removed = describe_removals(before.lines, is_gone);
  changes.may_be_pushed_out = may_be_pushed_out(after.lines, is_gone, partners);
  if (changes.replace_page())
    changes.page = with_kept_parts_folded(before.lines, after.lines, marks, is_gone, partners);
  return changes;
}

std::string describe_changes(Changes& changes, Listing& after, std::size_t budget) {
  std::string text = print_removals(changes.removed);
  if (changes.removed_unseen > 0)
    text += fmt::format("- ({} lines that had not been listed)\n", changes.removed_unseen);
  if (changes.lost_a_gap) text += "- (and perhaps more, in a part that had been left out)\n";
  if (changes.may_be_pushed_out)
    text += "- (some of these may only have moved into a part that is left out)\n";
  text += fit_lines(changes.lines, budget - std::min(budget, count_characters(text)), Priority::kScreenFirst);
  mark_shown(changes.lines, after);
  return text;
}

std::string describe_new_page(std::vector<Line>& page, Listing& after, std::size_t budget) {
  std::string text = fit_lines(page, budget, Priority::kScreenFirst);
  mark_shown(page, after);
  return text.empty() ? "(nothing is shown)\n" : text;
}

}  // namespace glovebox::agent

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "agent/browser/toolbox/outline.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kNoLine = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kMaxRemovedShown = 6;

// For each new line, the old one with its node, or else one that the page drew again with the same text.
std::vector<std::size_t> pair_lines(const std::vector<Line>& before, const std::vector<Line>& after) {
  std::unordered_map<std::string_view, std::size_t> by_key;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (!before[at].is_gap) by_key.emplace(before[at].key, at);
  }
  std::vector<std::size_t> partners(after.size(), kNoLine);
  for (std::size_t at = 0; at < after.size(); ++at) {
    if (after[at].is_gap) continue;
    if (const auto found = by_key.extract(after[at].key)) partners[at] = found.mapped();
  }
  std::unordered_map<std::string_view, std::deque<std::size_t>> by_text;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (!before[at].is_gap && by_key.contains(before[at].key)) by_text[before[at].text].push_back(at);
  }
  for (std::size_t at = 0; at < after.size(); ++at) {
    const auto found = by_text.find(after[at].text);
    if (partners[at] != kNoLine || found == by_text.end() || found->second.empty()) continue;
    partners[at] = found->second.front();
    found->second.pop_front();
  }
  return partners;
}

// The most lines that kept their order: a longest increasing subsequence. The others have moved.
std::vector<bool> find_unmoved(const std::vector<std::size_t>& partners) {
  std::vector<std::size_t> tails;
  std::vector<std::size_t> previous(partners.size(), kNoLine);
  for (std::size_t at = 0; at < partners.size(); ++at) {
    if (partners[at] == kNoLine) continue;
    const auto place = std::ranges::lower_bound(tails, partners[at], {},
                                                [&partners](std::size_t tail) { return partners[tail]; });
    if (place != tails.begin()) previous[at] = *(place - 1);
    if (place == tails.end()) {
      tails.push_back(at);
    } else {
      *place = at;
    }
  }
  std::vector<bool> unmoved(partners.size());
  for (std::size_t at = tails.empty() ? kNoLine : tails.back(); at != kNoLine; at = previous[at])
    unmoved[at] = true;
  return unmoved;
}

// Whether a line that has no partner lies where the old listing had a gap, and so may not be new.
bool was_unwalked(const std::vector<Line>& before, const std::vector<std::size_t>& partners, std::size_t at) {
  std::size_t from = 0;
  std::size_t to = before.size();
  for (std::size_t other = 0; other < partners.size() && to == before.size(); ++other) {
    if (partners[other] != kNoLine) (other < at ? from : to) = partners[other];
  }
  for (; from < to; ++from) {
    if (before[from].is_gap) return true;
  }
  return false;
}

std::vector<char> mark_lines(const std::vector<Line>& before, std::vector<Line>& after,
                             const std::vector<std::size_t>& partners) {
  const std::vector<bool> unmoved = find_unmoved(partners);
  const std::vector<std::size_t> old_parents = find_parents(before);
  const std::vector<std::size_t> parents = find_parents(after);
  std::vector<char> marks(after.size());
  for (std::size_t at = 0; at < after.size(); ++at) {
    Line& line = after[at];
    if (line.is_gap) continue;
    if (partners[at] == kNoLine) {
      if (line.on_screen || !was_unwalked(before, partners, at)) marks[at] = '+';
      continue;
    }
    const Line& old = before[partners[at]];
    const std::size_t parent_before = partners[parents[at]];
    if (old.text != line.text) {
      marks[at] = '~';
    } else if (!old.shown) {
      if (line.on_screen && !old.on_screen) marks[at] = '+';
    } else if (!unmoved[at] || (parent_before != kNoLine && parent_before != old_parents[partners[at]])) {
      marks[at] = '>';
    } else {
      line.shown = true;
    }
  }
  return marks;
}

}  // namespace

Changes compare_listings(const Listing& before, Listing& after) {
  const std::vector<std::size_t> partners = pair_lines(before.lines, after.lines);
  std::vector<char> marks = mark_lines(before.lines, after.lines, partners);
  const std::vector<std::size_t> parents = find_parents(after.lines);
  Changes changes;
  // A change means little without the row that it is in, and a move without the line that it now follows.
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (marks[at] == '\0') continue;
    if (marks[parents[at]] == '\0') marks[parents[at]] = ' ';
    if (marks[at] == '>' && at > 0 && marks[at - 1] == '\0' && !after.lines[at - 1].is_gap)
      marks[at - 1] = ' ';
  }
  std::vector<int> depths(marks.size());
  for (std::size_t at = 0; at < marks.size(); ++at) {
    if (after.lines[at].shown) ++changes.unchanged;
    if (marks[at] == '\0') continue;
    if (parents[at] != at && marks[parents[at]] != '\0') depths[at] = depths[parents[at]] + 1;
    changes.lines.push_back(after.lines[at]);
    changes.lines.back().mark = marks[at];
    changes.lines.back().depth = depths[at];
  }
  const std::unordered_set<std::size_t> kept(partners.begin(), partners.end());
  const std::unordered_set<std::string_view> elsewhere(after.elsewhere.begin(), after.elsewhere.end());
  for (std::size_t at = 0; at < before.lines.size(); ++at) {
    const Line& old = before.lines[at];
    if (old.shown && !kept.contains(at) && !elsewhere.contains(old.key)) changes.removed.push_back(old.text);
  }
  return changes;
}

std::string describe_changes(Changes changes, Listing& after, std::size_t budget) {
  std::string text;
  for (std::size_t at = 0; at < changes.removed.size(); ++at) {
    if (at == kMaxRemovedShown && changes.removed.size() > at + 1) {
      text += fmt::format("- ({} more lines)\n", changes.removed.size() - at);
      break;
    }
    text += fmt::format("- {}\n", clip(changes.removed[at], 120));
  }
  text += fit_lines(changes.lines, budget - std::min(budget, count_characters(text)), Priority::kScreenFirst);
  std::unordered_set<std::string_view> shown;
  for (const Line& line : changes.lines) {
    if (line.shown) shown.insert(line.key);
  }
  for (Line& line : after.lines) line.shown = line.shown || shown.contains(line.key);
  return text;
}

}  // namespace glovebox::agent

#include "agent/browser/toolbox/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr int kMaxIndent = 10;

std::string printed(const Line& line) {
  std::string text = line.mark == '\0' ? "" : std::string{line.mark, ' '};
  return text.append(2 * static_cast<std::size_t>(std::min(line.depth, kMaxIndent)), ' ').append(line.text) +
         '\n';
}

// Layers on top, the screen, what follows the screen, then what precedes it, nearest first.
std::vector<std::size_t> by_priority(const std::vector<Line>& lines, Priority priority) {
  std::vector<std::size_t> order(lines.size());
  std::iota(order.begin(), order.end(), 0);
  if (priority == Priority::kInOrder) return order;
  // A container that is on screen may begin far above it, so the first leaf on screen gives the position.
  const auto first = std::ranges::find_if(order, [&lines](std::size_t at) {
    const bool is_leaf = at + 1 == lines.size() || lines[at + 1].depth <= lines[at].depth;
    return is_leaf && lines[at].on_screen && !lines[at].on_top;
  });
  const std::size_t screen = first == order.end() ? 0 : *first;
  const auto rank = [&lines, screen](std::size_t at) {
    if (lines[at].on_screen) return std::pair(lines[at].on_top ? 0 : 1, at);
    return at >= screen ? std::pair(2, at) : std::pair(3, screen - at);
  };
  std::ranges::sort(order, {}, rank);
  return order;
}

std::vector<bool> choose_lines(const std::vector<Line>& lines, const std::vector<std::size_t>& order,
                               std::size_t budget) {
  const std::vector<std::size_t> parents = find_parents(lines);
  std::vector<bool> chosen(lines.size());
  std::size_t used = 0;
  for (const std::size_t next : order) {
    if (lines[next].is_gap) continue;
    std::vector<std::size_t> needed;
    for (std::size_t at = next; !chosen[at] && (needed.empty() || needed.back() != at); at = parents[at]) {
      needed.push_back(at);
      used += count_characters(printed(lines[at]));
    }
    if (used > budget) break;
    for (const std::size_t at : needed) chosen[at] = true;
  }
  return chosen;
}

std::string print_chosen(const std::vector<Line>& lines, const std::vector<bool>& chosen) {
  std::string text;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (chosen[at]) {
      text += printed(lines[at]);
    } else if (at == 0 || chosen[at - 1]) {
      text += fmt::format("(more here: browser_snapshot with cursor=\"{}\", or find, or scroll)\n",
                          lines[at].key);
    }
  }
  return text;
}

}  // namespace

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::string page_header(const Listing& listing) {
  return fmt::format("URL: {}\nTitle: {}\n", clip(listing.url, 500), quote(listing.title));
}

std::vector<std::size_t> find_parents(const std::vector<Line>& lines) {
  std::vector<std::size_t> parents(lines.size());
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    while (!open.empty() && lines[open.back()].depth >= lines[at].depth) open.pop_back();
    parents[at] = open.empty() ? at : open.back();
    if (!lines[at].is_gap) open.push_back(at);
  }
  return parents;
}

std::string fit_lines(std::vector<Line>& lines, std::size_t budget, Priority priority) {
  const std::vector<std::size_t> order = by_priority(lines, priority);
  // The notes on gaps count against the budget, and their number depends on the lines chosen, so this
  // bisects.
  std::size_t fitting = 0;
  for (std::size_t excessive = budget + 1, room = budget; room > fitting;
       room = std::midpoint(fitting, excessive)) {
    const bool fits = count_characters(print_chosen(lines, choose_lines(lines, order, room))) <= budget;
    (fits ? fitting : excessive) = room;
  }
  const std::vector<bool> chosen = choose_lines(lines, order, fitting);
  for (std::size_t at = 0; at < lines.size(); ++at) lines[at].shown = lines[at].shown || chosen[at];
  return print_chosen(lines, chosen);
}

}  // namespace glovebox::agent

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/browser/bot_check.hpp"

// A page as lines of text: what fits a budget, and what has changed. No I/O.
namespace glovebox::agent {

// One node of a page, as the model reads it.
struct Line {
  std::string key;  // the same while its node lives; also the cursor that starts here
  int depth = 0;
  std::string text;
  std::string row;  // the key of the line that names its row or card, if it is in one
  bool on_screen = false;
  bool on_top = false;  // in a dialog or a fixed layer
  bool is_gap = false;  // stands for a part of a long page that was not walked
  char mark = '\0';     // in a list of changes
  bool shown = false;   // the model has seen it
};

// The lines of one document and its frames, in the page's order.
struct Listing {
  std::string document;  // differs for each document
  std::string url;
  std::string title;
  std::vector<Line> lines;
  std::vector<std::string> elsewhere;                           // keys of earlier lines that now lie in a gap
  std::unordered_map<std::string, std::string> seen_elsewhere;  // the texts of those that the model has seen
  std::optional<BotCheck> bot_check;
};

// Which lines are kept when not all fit.
enum class Priority : std::uint8_t { kScreenFirst, kInOrder };

std::size_t count_characters(std::string_view text);

std::string page_header(const Listing& listing);

// At most `budget` characters, with a cursor for each part left out. Marks the lines that it shows.
std::string fit_lines(std::vector<Line>& lines, std::size_t budget, Priority priority);

// A line that is gone. The lower its rank, the more it matters.
struct Removal {
  enum class Rank : std::uint8_t { kRow, kText, kControl, kInner, kToldWithItsRow };

  std::string text;
  Rank rank = Rank::kInner;
};

// How a listing differs from an earlier one of the same document.
struct Changes {
  std::vector<Line> lines;       // marked + (new), ~ (changed) or > (moved), with some context
  std::vector<Removal> removed;  // of the lines that were on screen, or that the model had seen
  std::size_t removed_unseen = 0;
  bool lost_a_gap = false;         // so more may have gone than was counted
  bool may_be_pushed_out = false;  // some of `removed` may be in a part that was not walked
  std::size_t unchanged = 0;
  std::vector<Line> page;  // if they replace it: all its lines, less those of the parts that stayed

  // A page that has replaced most of itself reads better whole.
  [[nodiscard]] bool replace_page() const { return removed.size() > 10 && removed.size() > 2 * unchanged; }
};

// Also carries over to `after` which of its lines the model has seen.
Changes compare_listings(const Listing& before, Listing& after);

// At most `budget` characters. Marks the lines of `after` that it shows.
std::string describe_changes(Changes& changes, Listing& after, std::size_t budget);
// The same for changes that replace the page.
std::string describe_new_page(std::vector<Line>& page, Listing& after, std::size_t budget);

inline constexpr std::size_t kNoLine = static_cast<std::size_t>(-1);

// For each new line, the index of the old one that it is, though it was drawn again or changed, or kNoLine.
std::vector<std::size_t> pair_lines(const std::vector<Line>& before, const std::vector<Line>& after);

// For each line, the index of the one that names its row, or kNoLine.
std::vector<std::size_t> find_row_titles(const std::vector<Line>& lines);

std::string_view role_in(std::string_view text);

// The quoted words after the role, up to any quote in them.
std::string_view name_in(std::string_view text);

// The ref in a line, such as "[e7]", as a part of it. Empty if it has none.
std::string_view ref_in(std::string_view text);
std::string without_ref(const std::string& text);

// For each line, the index of the one it is nested in, or its own.
std::vector<std::size_t> find_parents(const std::vector<Line>& lines);

}  // namespace glovebox::agent

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"

namespace glovebox::agent {

struct PageLine {
  enum class Kind : std::uint8_t { kText, kHeading, kAlert, kStatus, kRow, kAside };

  Kind kind = Kind::kText;
  std::string text;
};

struct PageSummary {
  std::string url;
  std::string dialog;  // the type and words of the browser's own, which hides all else
  std::vector<PageLine> lines;
};

struct FieldState {
  std::string role;
  std::string name;
  std::string state;  // its value, or "checked"
};

struct Control {
  std::string role;
  std::string name;
  std::string ref;
  std::vector<std::string> section;  // the headings that it stands under, nearest first
  std::vector<std::string> row;      // the texts of its row, card or dialog

  // Only for the one that was asked about.
  std::vector<std::string> list;  // its row and those beside it
  std::string leads_to;
  bool is_focused = false;
  std::vector<FieldState> fields;  // of its form: those that are filled or required
  std::vector<std::string> amounts;
  std::vector<std::string> words;  // of its form, and labelled values near it
};

// Looks at the current page, with all its frames, and changes nothing. Throws an Error if it cannot be read.
class PageInspector {
 public:
  virtual ~PageInspector() = default;

  virtual Task<PageSummary> summarize(std::stop_token stop) = 0;
  // The role, name and ref of a tool's target, or with none, of what has the focus.
  virtual Task<std::optional<Control>> identify(std::string target, std::string use,
                                                std::stop_token stop) = 0;
  // All with that role and name.
  virtual Task<std::vector<Control>> find_alike(Control wanted, std::stop_token stop) = 0;
};

}  // namespace glovebox::agent

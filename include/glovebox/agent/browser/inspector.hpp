#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"

namespace glovebox::agent {

// One visible line of a page, with secrets masked.
struct PageLine {
  enum class Kind : std::uint8_t { kText, kHeading, kAlert, kStatus, kRow, kAside };

  Kind kind = Kind::kText;
  std::string text;
};

// What a page says, in all its visible frames, with no refs and no layout.
struct PageSummary {
  std::string url;
  std::string dialog;  // the type and message of an open alert, confirm or prompt; then there are no lines
  std::vector<PageLine> lines;
};

// A form field as a person sees it.
struct FieldState {
  std::string role;
  std::string name;
  std::string state;  // its value, or "checked"
};

// A control and its surroundings, by which it can be told from others with its name.
struct Control {
  std::string role;
  std::string name;
  std::string ref;
  std::vector<std::string> section;  // the headings that it stands under, nearest first
  std::vector<std::string> row;      // the texts of its row, card or dialog
  bool is_former_name = false;       // asks find_alike() to name controls as release 0.1 did

  // These are set only for the control whose ref find_alike() was given.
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
  virtual Task<std::optional<Control>> identify(std::string target, std::string within, std::string use,
                                                std::stop_token stop) = 0;
  // All with that role and name.
  virtual Task<std::vector<Control>> find_alike(Control wanted, std::stop_token stop) = 0;
};

}  // namespace glovebox::agent

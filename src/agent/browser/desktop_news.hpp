#pragma once

#include <optional>
#include <string>
#include <vector>

namespace glovebox::agent {

// A document as it was when it called print(). All but `source` and `origin` is the page's word.
struct Printout {
  static constexpr std::size_t kMaxBytes = 16'000'000;

  std::string source;  // names the document
  std::string origin;
  std::string title;
  std::string copy;  // as web/desktop/printing.js writes it; empty if it was too large
  bool quirks = false;
  bool has_gaps = false;  // it shows parts that could not be copied
};

// What became of a Printout.
struct PrintedCopy {
  std::string text;  // all that the PDF holds, in a session with secrets
  bool is_loaded = false;
  bool is_blanked = false;
};

// What pages have done that a desktop browser would show around them. Only the sandbox's browser has any.
struct DesktopNews {
  static constexpr std::size_t kMaxPrintouts = 3;

  bool copied = false;
  std::vector<std::string> permissions;        // that were refused, as web/desktop names them
  std::optional<std::string> unfinished_save;  // the name that a page gave the save picker
  std::vector<Printout> printouts;
  bool printed_more = false;
};

}  // namespace glovebox::agent

#pragma once

#include <deque>
#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::agent {

// A session in short lines, folded from its journal: what was asked, said and done, without the pages.
class Digest {
 public:
  void apply(const JournalEntry& entry);

  // The newest lines, and before them only the requests and replies, as far as they fit. The session's first
  // requests are always among them, as they often set the terms for the rest.
  [[nodiscard]] std::string text(std::size_t max_bytes) const;

 private:
  struct Line {
    std::string text;
    bool is_talk = false;
  };

  void add(std::string text, bool is_talk);

  std::deque<Line> lines_;
  std::size_t requests_ = 0;
  std::string first_requests_;
  std::string open_call_;
};

}  // namespace glovebox::agent

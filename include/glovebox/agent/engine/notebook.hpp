#pragma once

#include <string>

#include "glovebox/protocol/journal.hpp"

namespace glovebox::agent {

// The model's notes and its latest summary, folded from the journal. They last for the session.
class Notebook {
 public:
  static constexpr std::size_t kMaxBytes = 20000;

  void apply(const JournalEntry& entry);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& summary() const { return summary_; }

 private:
  std::string text_;
  std::string summary_;
  Json open_note_;
};

}  // namespace glovebox::agent

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace glovebox::agent {

// Turns streamed Markdown into whole sentences that are fit to be spoken.
class SentenceSplitter {
 public:
  // The sentences that this text completes.
  std::vector<std::string> feed(std::string_view text);
  // Whatever is left, at the end of a reply.
  std::vector<std::string> finish();

 private:
  void add_spoken(std::string_view piece, std::vector<std::string>& sentences);

  std::string pending_;
  bool in_code_block_ = false;
};

// One line of Markdown as plain words.
std::string strip_markdown(std::string_view line);

}  // namespace glovebox::agent

#include "glovebox/agent/engine/speech.hpp"

#include "support.hpp"

namespace glovebox::agent {
namespace {

// Also checks that the text gives the same when it comes a byte at a time.
std::vector<std::string> spoken(std::string_view text) {
  std::vector<std::string> results[2];
  for (const std::size_t size : {text.size(), std::size_t{1}}) {
    SentenceSplitter splitter;
    auto& sentences = results[size == 1 ? 1 : 0];
    for (std::size_t at = 0; at < text.size(); at += size)
      std::ranges::copy(splitter.feed(text.substr(at, size)), std::back_inserter(sentences));
    std::ranges::copy(splitter.finish(), std::back_inserter(sentences));
  }
  EXPECT_EQ(results[0], results[1]);
  return results[0];
}

}  // namespace

TEST(Speech, DoesNotSplitInsideASentence) {
  EXPECT_THAT(spoken("Dr. J. Smith paid $3.50 at example.com, e.g. No. 5. Really?! \"Yes.\" 好。再见。"),
              ElementsAre("Dr. J. Smith paid $3.50 at example.com, e.g. No. 5.", "Really?!", "\"Yes.\"",
                          "好。", "再见。"));
}

TEST(Speech, IsFreeOfMarkdown) {
  EXPECT_THAT(spoken("## Result\n1. **Saved** `file_name` in [Docs. Here](http://a/b).\n```\ncode\n```\n---\n"
                     "| a | b |\n|---|---|\n> _2 * 3_"),
              ElementsAre("Result", "Saved file_name in Docs. Here.", "a, b", "2 * 3"));
}

}  // namespace glovebox::agent

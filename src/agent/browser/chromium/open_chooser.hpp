#pragma once

#include "agent/browser/chromium/tabs.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::agent {

// The last file chooser that a page opened, until it is answered or its document goes. Chromium shows none.
class OpenChooser {
 public:
  OpenChooser(DevTools& devtools, Tabs& tabs);

  // Nothing unless the current tab has one.
  [[nodiscard]] std::optional<door::from_agent::FileChooser> describe() const;
  // Tells the page script of its input again, and gives the frame.
  std::optional<FrameId> offer();
  Task<> give(std::vector<std::filesystem::path> files);
  // The page is told, as when a person closes it.
  void cancel();
  void forget();

 private:
  struct Input {
    FrameId frame;
    std::string session;
    std::int64_t node = 0;
    bool multiple = false;
    DevTools::Pending object;  // which keeps alive an input that is in no document
    DevTools::Pending description;
  };

  void opened(const std::string& session, const Json& event);
  [[nodiscard]] const Input* find_current() const;

  DevTools& devtools_;
  Tabs& tabs_;
  std::optional<Input> input_;
};

}  // namespace glovebox::agent

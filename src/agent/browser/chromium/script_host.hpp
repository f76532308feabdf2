#pragma once

#include "agent/browser/chromium/tabs.hpp"

namespace glovebox::agent {

// Runs the page script in an isolated world of each frame, and shows it what only DevTools sees.
class ScriptHost {
 public:
  ScriptHost(DevTools& devtools, Tabs& tabs) : devtools_(devtools), tabs_(tabs) {}

  Task<Json> call(FrameId frame, std::string function, Json argument, std::stop_token stop);
  Task<> set_files(FrameId frame, std::vector<std::filesystem::path> files, std::stop_token stop);

  // These warm up the first, blank tab, so that the first real page is quicker. compile() has Chromium
  // compile the script, and ends as soon as the tab answers. rehearse() runs it on a small form, which also
  // loads the fonts.
  Task<> compile();
  void rehearse();

 private:
  struct Place {
    FrameId frame;
    std::string session;
    std::shared_ptr<World> world;
    std::stop_token stop;
  };
  // Something that the script should know about a node.
  struct Fact {
    std::int64_t node = 0;
    std::string kind;
    std::string detail;
  };

  Task<Place> enter(FrameId frame, std::stop_token stop);
  DevTools::Pending create_world(const std::string& session, const FrameId& frame);
  void keep_script_in(Tab& tab);
  DevTools::Pending evaluate(const Place& place, std::string_view quoted_expression);
  DevTools::Pending invoke(const Place& place, std::string_view method, const Json& arguments,
                           Json options = {{"returnByValue", true}});
  Task<Json> wait(const Place& place, DevTools::Pending pending);
  Task<> reveal(const Place& place);
  Task<std::vector<Fact>> find_frame_owners(const Place& place);
  Task<> tell(const Place& place, std::vector<Fact> facts);

  DevTools& devtools_;
  Tabs& tabs_;
  std::int64_t first_context_ = 0;
  bool has_been_called_ = false;
};

}  // namespace glovebox::agent

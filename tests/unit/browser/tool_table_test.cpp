#include "agent/browser/toolbox/toolbox.hpp"
#include "support.hpp"

namespace glovebox::agent {

TEST(BrowserTools, EachSpecHasItsCodeAndEachFileItsSpec) {
  std::vector<std::string> declared;
  for (const ToolSpec* spec : tools_run_by(ToolRunner::kBrowser)) {
    declared.push_back(spec->name);
    EXPECT_NE(find_browser_tool(spec->name), nullptr) << spec->name;
  }
  std::vector<std::string> files;
  for (const auto& file : std::filesystem::directory_iterator(GLOVEBOX_SOURCE_DIR "/src/agent/browser/tools"))
    files.push_back(file.path().stem().string());
  EXPECT_THAT(files, testing::UnorderedElementsAreArray(declared));
}

}  // namespace glovebox::agent

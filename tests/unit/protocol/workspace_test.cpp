#include "glovebox/protocol/workspace.hpp"

#include "support.hpp"

namespace glovebox {

TEST(WorkspacePath, StaysInsideTheWorkspace) {
  EXPECT_EQ(workspace_path("/workspace/./a/b..c"), "a/b..c");
  for (const char* bad : {"", "..", "a/../../b", "/etc/passwd", "a//b", "a/", "a\\b", "a\nb", "\xFF"})
    EXPECT_THAT(error_of([bad] { workspace_path(bad); }), StartsWith("invalid_request")) << bad;
}

}  // namespace glovebox

#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

// What can run a turn's loop of model calls and tool calls.
namespace glovebox {

// An engine's own program, which is installed only on request. A sandbox's image holds it, or else the
// backend passes it in from the host.
struct EngineProgram {
  std::string_view file;        // its name beside glovebox-agent, and under /opt in a sandbox
  std::string_view setting;     // names another path on the host
  std::string_view variable;    // gives the agent its path, and is unset if it is not there
  std::string_view if_missing;  // the turn's error then
};

// The engine called "some-name" is engines::some_name::run in src/agent/engine/engines/some_name.cpp.
struct EngineSpec {
  std::string_view name;  // the value of `engine`
  std::optional<EngineProgram> program;
};

inline constexpr std::array kEngines = {
    EngineSpec{.name = "native"},
    EngineSpec{
        .name = "claude-code",
        .program =
            EngineProgram{.file = "claude",
                          .setting = "sandbox.claude_code",
                          .variable = "GLOVEBOX_CLAUDE_CODE",
                          .if_missing =
                              "The Claude Code CLI is not installed. For Docker, build the image with "
                              "scripts/build-images --claude-code, or set SANDBOX_TARGET=claude-code for "
                              "Compose. For bubblewrap, run scripts/start --claude-code."}},
    EngineSpec{
        .name = "codex",
        .program =
            EngineProgram{.file = "codex",
                          .setting = "sandbox.codex",
                          .variable = "GLOVEBOX_CODEX",
                          .if_missing = "The Codex CLI is not installed. For Docker, build the image with "
                                        "scripts/build-images --codex, or set SANDBOX_TARGET=codex for "
                                        "Compose. For bubblewrap, run scripts/start --codex."}},
};

// A pointer, so that it converts to a std::string wherever a literal does.
inline constexpr const char* kDefaultEngine = kEngines.front().name.data();

inline std::vector<std::string_view> engine_names() {
  std::vector<std::string_view> names;
  names.reserve(kEngines.size());
  for (const EngineSpec& engine : kEngines) names.push_back(engine.name);
  return names;
}

}  // namespace glovebox

#pragma once

#include <cstdint>
#include <string_view>

namespace glovebox {

enum class SandboxKind : std::uint8_t {
  kBrowser,  // the agent and its Chromium
  kTab,      // the agent alone, for a user's own tab
  kShell     // commands, which reach the web and the workspace and nothing else
};

constexpr std::string_view name_of(SandboxKind kind) {
  if (kind == SandboxKind::kBrowser) return "browser";
  return kind == SandboxKind::kTab ? "tab" : "shell";
}

}  // namespace glovebox

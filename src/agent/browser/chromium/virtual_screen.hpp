#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "glovebox/net/process.hpp"
#include "glovebox/protocol/browser_setup.hpp"

namespace glovebox::agent {

// An X server that draws into memory, and takes clients only from the sandbox's own network namespace.
struct VirtualScreen {
  std::unique_ptr<net::Process> server;
  std::string name;  // for DISPLAY
};

// Ends when it takes clients. If it or `chromium` is not installed, throws an Error that names the package.
Task<VirtualScreen> start_virtual_screen(Executor executor, Viewport size, std::filesystem::path chromium);

}  // namespace glovebox::agent

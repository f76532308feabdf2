#include "agent/browser/chromium/virtual_screen.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/socket.hpp"

namespace glovebox::agent {
namespace {

constexpr const char* kXServer = "/usr/bin/Xvfb";
constexpr auto kScreenStartLimit = std::chrono::seconds(20);

void require_installed(const std::filesystem::path& program) {
  if (::access(program.c_str(), X_OK) == 0) return;
  throw Error(
      ErrorCode::kSandboxUnavailable,
      fmt::format("The full display needs {}, which the sandbox lacks. For bubblewrap, install the packages "
                  "chromium and xvfb, or set [sandbox] full_chromium. For an image, build it with "
                  "scripts/build-images.",
                  program.string()));
}

}  // namespace

Task<VirtualScreen> start_virtual_screen(Executor executor, Viewport size, std::filesystem::path chromium) {
  require_installed(chromium);
  require_installed(kXServer);
  auto [ready, their_end] = net::socket_pair(executor);
  // What is left to listen on is an abstract socket, which needs no folder of root's. GLX would load Mesa.
  const net::ProcessOptions options{
      .program = kXServer,
      .arguments = {"-displayfd", "3", "-screen", "0", fmt::format("{}x{}x24", size.width, size.height),
                    "-nolisten", "tcp", "-nolisten", "unix", "-extension", "GLX", "-noreset", "-nocursor",
                    "-s", "0"},
      .descriptors = {-1, -1, STDERR_FILENO, their_end.get()}};
  VirtualScreen screen{.server = std::make_unique<net::Process>(executor, options)};
  their_end = Descriptor();

  const net::Socket answers = ready;
  const Deadline deadline = after(kScreenStartLimit);
  std::string number;
  while (!number.ends_with('\n')) {
    const std::string bytes = co_await answers.read(deadline);
    if (bytes.empty()) {
      const std::string ending = co_await screen.server->wait();
      throw Error(ErrorCode::kSandboxUnavailable, "Xvfb " + ending + " while it was starting.");
    }
    number += bytes;
  }
  screen.name = fmt::format(":{}", trim(number));
  co_return screen;
}

}  // namespace glovebox::agent

#include "glovebox/agent/browser/certificates.hpp"

#include <unistd.h>

#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/net/process.hpp"

namespace glovebox::agent {
namespace {

Task<> run_certutil(Executor executor, std::vector<std::string> arguments, std::string input) {
  const Descriptor standard_input = memory_file(input);
  const net::ProcessOptions options{.program = "/usr/bin/certutil",
                                    .arguments = std::move(arguments),
                                    .descriptors = {standard_input.get(), -1, STDERR_FILENO}};
  const net::Process certutil(executor, options);
  const std::string ending = co_await certutil.wait();
  if (!ending.ends_with("status 0"))
    throw Error(ErrorCode::kIoError, "certutil " + ending + ". Check the certificates in [network] ca_file.");
}

}  // namespace

// On Linux, Chromium takes further authorities from the user's NSS database.
Task<> trust_certificates(Executor executor, std::string text, std::filesystem::path home) {
  const std::filesystem::path folder = home / ".pki/nssdb";
  std::filesystem::create_directories(folder);
  const std::string database = "sql:" + folder.string();
  const std::vector<std::string> create = {"-N", "--empty-password", "-d", database};
  co_await run_certutil(executor, create, "");
  constexpr std::string_view kBegin = "-----BEGIN";
  for (auto at = text.find(kBegin); at != std::string::npos; at = text.find(kBegin, at + 1)) {
    const std::vector<std::string> add = {"-A", "-a",    "-t", "C,,", "-n", "authority " + std::to_string(at),
                                          "-d", database};
    co_await run_certutil(executor, add, text.substr(at, text.find(kBegin, at + 1) - at));
  }
}

}  // namespace glovebox::agent

#include "isolation.hpp"

#include <fmt/format.h>
#include <seccomp.h>
#include <sys/stat.h>

#include "embedded/kSeccompProfile.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::gateway {

Json seccomp_profile() {
  return parse_json(embedded::kSeccompProfile);
}

std::string seccomp_program() {
  const Json profile = seccomp_profile();
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(
      seccomp_init(SCMP_ACT_ERRNO(profile.at("defaultErrnoRet").get<unsigned>())), seccomp_release);
  int status = filter ? 0 : -1;
  for (const Json& group : profile.at("syscalls")) {
    for (const Json& name : group.at("names")) {
      // Negative for a call that this processor or this libseccomp lacks.
      const int number = seccomp_syscall_resolve_name(name.get<std::string>().c_str());
      if (status == 0 && number >= 0) status = seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, number, 0);
    }
  }
  const Descriptor program = memory_file("");
  if (status != 0 || seccomp_export_bpf(filter.get(), program.get()) != 0) {
    throw Error(ErrorCode::kIoError, "the seccomp filter could not be compiled.");
  }
  return read_file(fmt::format("/proc/self/fd/{}", program.get()));
}

std::int64_t memory_bytes(const SandboxConfig& config) {
  return std::int64_t{config.memory_mb} * 1024 * 1024;
}

std::int64_t scratch_bytes(const SandboxConfig& config) {
  return memory_bytes(config) / 2;
}

std::string out_of_memory(const SandboxConfig& config) {
  return fmt::format("ran out of memory at {} MiB ([sandbox] memory_mb)", config.memory_mb);
}

std::string describe_exit_status(std::int64_t status) {
  return status > 128 ? fmt::format("was killed by signal {}", status - 128)
                      : fmt::format("exited with status {}", status);
}

void make_private_folder(const std::filesystem::path& folder) {
  std::filesystem::remove_all(folder);
  if (::mkdir(folder.c_str(), 0700) != 0) throw errno_error("Cannot make " + folder.string());
}

}  // namespace glovebox::gateway

#pragma once

#include <filesystem>
#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/protocol/sandbox_kind.hpp"

// What the backends have in common.
namespace glovebox::gateway {

// container/seccomp.json, in Docker's form. Only a browser gets the rules that are marked "onlyForChromium".
Json seccomp_profile(SandboxKind kind);
// A profile, compiled for the kernel. Throws for any form that it does not know, and so could not enforce.
std::string seccomp_program(const Json& profile);

std::int64_t memory_bytes(const SandboxConfig& config);
// The size of /tmp, and of /dev/shm. What they hold counts as the sandbox's memory.
std::int64_t scratch_bytes(const SandboxConfig& config);

// Both complete "The sandbox …".
std::string out_of_memory(const SandboxConfig& config);
std::string describe_exit_status(std::int64_t shell_style_status);

// Makes the folder anew: empty, and open to this user alone.
void make_private_folder(const std::filesystem::path& folder);

}  // namespace glovebox::gateway

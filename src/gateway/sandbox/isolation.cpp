#include "isolation.hpp"

#include <fmt/format.h>
#include <seccomp.h>
#include <sys/stat.h>

#include <algorithm>

#include "embedded/kSeccompProfile.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::gateway {
namespace {

void require_known_form(bool is_known, const Json& part) {
  if (is_known) return;
  throw Error(ErrorCode::kInternal,
              fmt::format("the system call filter has a form that cannot be enforced: {}. Correct "
                          "container/seccomp.json, and build again.",
                          to_text(part)));
}

void require_only_members(const Json& part, std::initializer_list<std::string_view> known) {
  require_known_form(part.is_object(), part);
  for (const auto& entry : part.items())
    require_known_form(std::ranges::count(known, entry.key()) > 0, entry.key());
}

// As Docker reads it: a masked comparison has the mask in "value", and what must be left in "valueTwo".
scmp_arg_cmp seccomp_condition(const Json& argument) {
  require_only_members(argument, {"index", "op", "value", "valueTwo"});
  const Json& op = member(argument, "op");
  const Json second = argument.value("valueTwo", Json(0U));
  require_known_form((op == "SCMP_CMP_EQ" || op == "SCMP_CMP_MASKED_EQ") &&
                         member(argument, "index").is_number_unsigned() &&
                         member(argument, "value").is_number_unsigned() && second.is_number_unsigned(),
                     argument);
  return {.arg = argument.at("index").get<unsigned>(),
          .op = op == "SCMP_CMP_EQ" ? SCMP_CMP_EQ : SCMP_CMP_MASKED_EQ,
          .datum_a = argument.at("value").get<scmp_datum_t>(),
          .datum_b = second.get<scmp_datum_t>()};
}

std::uint32_t seccomp_action(const Json& name, const Json& error_number) {
  if (name == "SCMP_ACT_ALLOW" && error_number.is_null()) return SCMP_ACT_ALLOW;
  require_known_form(name == "SCMP_ACT_ERRNO" && error_number.is_number_unsigned(),
                     Json::array({name, error_number}));
  return SCMP_ACT_ERRNO(error_number.get<unsigned>());
}

void add_seccomp_rule(scmp_filter_ctx filter, const Json& rule, std::uint32_t default_action) {
  require_only_members(rule, {"comment", "action", "errnoRet", "names", "args"});
  const std::uint32_t action = seccomp_action(member(rule, "action"), member(rule, "errnoRet"));
  const Json arguments = rule.value("args", Json::array());
  require_known_form(member(rule, "names").is_array() && arguments.is_array(), rule);
  if (action == default_action) return;  // libseccomp refuses a rule that changes nothing
  std::vector<scmp_arg_cmp> conditions(arguments.size());
  std::ranges::transform(arguments, conditions.begin(), seccomp_condition);
  for (const Json& name : rule.at("names")) {
    // Negative for a call that this processor or this libseccomp lacks.
    const int number = seccomp_syscall_resolve_name(name.get<std::string>().c_str());
    if (number < 0) continue;
    const int status = seccomp_rule_add_array(filter, action, number,
                                              static_cast<unsigned>(conditions.size()), conditions.data());
    require_known_form(status == 0, rule);
  }
}

}  // namespace

Json seccomp_profile(SandboxKind kind) {
  Json profile = parse_json(embedded::kSeccompProfile);
  Json rules = Json::array();
  for (Json& rule : profile.at("syscalls")) {
    if (rule.value("onlyForChromium", false) && kind != SandboxKind::kBrowser) continue;
    rule.erase("onlyForChromium");
    rules.push_back(std::move(rule));
  }
  profile["syscalls"] = std::move(rules);
  return profile;
}

std::string seccomp_program(const Json& profile) {
  require_only_members(profile, {"defaultAction", "defaultErrnoRet", "syscalls"});
  const std::uint32_t default_action =
      seccomp_action(member(profile, "defaultAction"), member(profile, "defaultErrnoRet"));
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(default_action),
                                                                 seccomp_release);
  if (!filter) throw Error(ErrorCode::kIoError, "the seccomp filter could not be started.");
  for (const Json& rule : profile.at("syscalls")) add_seccomp_rule(filter.get(), rule, default_action);
  const Descriptor program = memory_file("");
  if (seccomp_export_bpf(filter.get(), program.get()) != 0)
    throw Error(ErrorCode::kIoError, "the seccomp filter could not be compiled.");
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

#include "builtin_tools.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

constexpr std::size_t kMaxShownCommandBytes = 1500;

std::string describe_command(const Json& arguments) {
  const std::string command = string_member(arguments, "command");
  const std::string folder = string_member(arguments, "cwd");
  return fmt::format("Run {} in the sandbox{}: {}",
                     command.size() > kMaxShownCommandBytes
                         ? fmt::format("a command of {} bytes, too long to show in full,", command.size())
                         : "this command",
                     folder.empty() ? "" : ", in " + quote(folder), quote(command, kMaxShownCommandBytes));
}

std::string describe_write(const Json& arguments) {
  return fmt::format("Write the file {}.", quote(string_member(arguments, "path")));
}

ToolSpec run_command_spec() {
  return {
      .name = "run_command",
      .description =
          "Run a bash command in a Linux sandbox with coreutils, curl, git and python3. It starts in "
          "/workspace, which lasts and holds the browser's downloads. Shell variables do not last. The first "
          "64 KiB of each stream are kept.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "command": {"type": "string"},
          "cwd": {"type": "string"},
          "timeout_s": {"type": "number", "description": "Default 45"}
        },
        "required": ["command"]
      })"),
      .mcp_extras = parse_own_json(R"({
        "_meta": {"anthropic/maxResultSizeChars": 400000},
        "outputSchema": {
          "type": "object",
          "properties": {
            "exit_code": {"type": ["integer", "null"]},
            "stdout": {"type": "string"},
            "stderr": {"type": "string"},
            "stdout_truncated": {"type": "boolean"},
            "stderr_truncated": {"type": "boolean"},
            "timed_out": {"type": "boolean"}
          }
        }
      })"),
      .position = 1,
      .runner = ToolRunner::kGateway,
      .grants = {Grant::kShell},
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .runs_in_shell = true,
      .approval = ToolApproval::kAtRisky,
      .summarize = describe_command,
  };
}

ToolSpec read_file_spec() {
  return {
      .name = "read_file",
      .description = "Read up to 128 KiB of a file in /workspace.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "path": {"type": "string"},
          "encoding": {"enum": ["utf-8", "base64"]},
          "offset": {"type": "integer", "description": "In bytes"}
        },
        "required": ["path"]
      })"),
      .mcp_extras = parse_own_json(R"({"_meta": {"anthropic/maxResultSizeChars": 400000}})"),
      .position = 2,
      .runner = ToolRunner::kGateway,
      .read_only = true,
      .grants = {Grant::kFiles, Grant::kShell},
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
  };
}

ToolSpec write_file_spec() {
  return {
      .name = "write_file",
      .description = "Make or replace a file in /workspace, and the folders above it.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "path": {"type": "string"},
          "content": {"type": "string"},
          "encoding": {"enum": ["utf-8", "base64"]}
        },
        "required": ["path", "content"]
      })"),
      .position = 3,
      .runner = ToolRunner::kGateway,
      .grants = {Grant::kFiles, Grant::kShell},
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAtAll,
      .summarize = describe_write,
  };
}

ToolSpec task_failed_spec() {
  return {
      .name = "task_failed",
      .description = "End the turn as failed, because the task cannot be done.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"reason": {"type": "string", "description": "For the user, in a sentence or two"}},
        "required": ["reason"]
      })"),
      .position = 1,
      .runner = ToolRunner::kConversation,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      .gives_up = true,
  };
}

ToolSpec run_intent_spec() {
  return {
      .name = "run_intent",
      .description =
          "Hand a whole browser task to Glovebox's own agent, and wait for its answer. A field that is fixed "
          "for a session (such as shell, profile, display or locale) starts a new one, unless session_id "
          "is given.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "intent": {"type": "string", "description": "What to do, in words"},
          "url": {"type": "string", "description": "Open this first"},
          "context": {"type": "string", "description": "Text to work from"},
          "output_schema": {"type": "object"},
          "max_steps": {"type": "integer"},
          "timeout_s": {"type": "number"},
          "max_cost_usd": {"type": "number"},
          "model": {"type": "string"},
          "confirm": {"enum": ["none", "risky", "all"]},
          "replay": {"type": "boolean", "description": "Reuse the steps that this intent took before"},
          "screenshots": {"type": "boolean", "description": "Keep a picture of each step, for the console"},
          "shell": {"type": "boolean"},
          "profile": {"type": "string"},
          "display": {"enum": ["headless", "full"], "description": "full: for sites that refuse a headless browser"},
          "locale": {"type": "string", "description": "Like nb-NO"},
          "time_zone": {"type": "string", "description": "Like Europe/Oslo"},
          "viewport": {"type": "object", "description": "{width, height}"},
          "geolocation": {"type": "object", "description": "{latitude, longitude}"},
          "proxy": {"type": "string", "description": "The name of one of the gateway's"}
        },
        "required": ["intent"]
      })"),
      .runner = ToolRunner::kMcpRoute,
      .grants = {Grant::kIntent},
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
  };
}

}  // namespace

std::vector<ToolSpec> builtin_tools() {
  return {run_command_spec(), read_file_spec(), write_file_spec(), task_failed_spec(), run_intent_spec()};
}

}  // namespace glovebox

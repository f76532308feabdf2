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

std::string describe_script(const Json& arguments) {
  const std::string script = string_member(arguments, "script");
  return fmt::format(
      "Run {} in the sandbox: {}",
      script.size() > kMaxShownCommandBytes
          ? fmt::format("a Python script of {} bytes, too long to show in full,", script.size())
          : "this Python script",
      quote(script, kMaxShownCommandBytes));
}

std::string describe_write(const Json& arguments) {
  return fmt::format("Write the file {}.", quote(string_member(arguments, "path")));
}

ToolSpec run_command_spec() {
  return {
      .name = "run_command",
      .description =
          "Run bash with curl, git and python3 in /workspace, which lasts and holds the downloads. "
          "Variables do not last.",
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

ToolSpec run_script_spec() {
  return {
      .name = "run_script",
      .description =
          "Run Python in the workspace (with openpyxl), for loops, conditions and data. Each "
          "browser tool is a function that returns its text or raises browser.Error: "
          "browser.click(target=\"Next\"), browser.fill({\"Name\": \"Ada\"}). "
          "browser.rows(target=None) gives a whole table as lists, header first. "
          "browser.find(role=None, name=None, within=None) gives controls with .ref .role .name .value "
          ".state (words) .row (text). browser.save_rows(rows, path) writes .csv or .xlsx. "
          "You get what it prints and the page's changes.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"script": {"type": "string"}, "timeout_s": {"type": "number", "description": "Default 120"}},
        "required": ["script"]
      })"),
      .runner = ToolRunner::kGateway,
      .grants = {Grant::kScript, Grant::kShell},
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .runs_in_shell = true,
      .makes_actions = true,
      .approval = ToolApproval::kAtAll,
      .summarize = describe_script,
      .replay = {.mode = Replay::kRecorded, .is_program = true},
  };
}

ToolSpec read_file_spec() {
  return {
      .name = "read_file",
      .description = "Read a file in /workspace.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "path": {"type": "string"},
          "encoding": {"type": "string", "enum": ["utf-8", "base64"]},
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
      .description = "Write a file in /workspace.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "path": {"type": "string"},
          "content": {"type": "string"},
          "encoding": {"type": "string", "enum": ["utf-8", "base64"]}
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
      .description = "End the turn: the task cannot be done.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"reason": {"type": "string"}},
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

ToolSpec task_done_spec() {
  return {
      .name = "task_done",
      .description =
          "Answer in this same reply, after a check: a script with asserts, or browser_wait for a text.",
      .input_schema = parse_own_json(R"({
        "type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]
      })"),
      .runner = ToolRunner::kConversation,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      .answers = true,
      .replay = {.mode = Replay::kSkipped},
  };
}

ToolSpec note_spec() {
  return {
      .name = "note",
      .description = "Keep facts or a plan for when old pages are dropped.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"text": {"type": "string"}, "replace": {"type": "boolean", "description": "All earlier notes"}},
        "required": ["text"]
      })"),
      .runner = ToolRunner::kConversation,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      .keeps_note = true,
      .replay = {.mode = Replay::kSkipped},
  };
}

ToolSpec ask_user_spec() {
  return {
      .name = "ask_user",
      .description =
          "Ask the user for a fact, a choice or a code, or to take over the browser, as to sign in.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "question": {"type": "string"},
          "choices": {"type": "array", "items": {"type": "string"}},
          "secret": {"type": "string", "description": "A NAME for a password or code, to type as {{NAME}}"},
          "takeover": {"type": "boolean"}
        },
        "required": ["question"]
      })"),
      .runner = ToolRunner::kConversation,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      .asks_user = true,
  };
}

ToolSpec run_recording_spec() {
  return {
      .name = "run_recording",
      .description =
          "Run a recording that came with the request, if its steps do just what is asked. It stops at a "
          "step that does not fit the page.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "recording": {"type": "integer"},
          "values": {"type": "array", "items": {"type": "string"}, "description": "For ⟦1⟧, ⟦2⟧ and so on"}
        },
        "required": ["recording"]
      })"),
      .runner = ToolRunner::kConversation,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .makes_actions = true,
      .needs_replay = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kSkipped},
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
          "wait_s": {"type": "number", "description": "Return after so many seconds, such as 50, while it goes on. Then call wait_for_result"},
          "max_cost_usd": {"type": "number"},
          "model": {"type": "string"},
          "effort": {"type": "string", "description": "How hard the model thinks, such as low or high"},
          "confirm": {"type": "string", "enum": ["none", "risky", "all"]},
          "replay": {"type": "boolean", "description": "Reuse the steps that this intent took before"},
          "screenshots": {"type": "boolean", "description": "Keep a picture of each step, for the console"},
          "interactive": {"type": "boolean", "description": "Wait for the user's answers to its questions"},
          "shell": {"type": "boolean"},
          "script": {"type": "boolean"},
          "profile": {"type": "string"},
          "display": {"type": "string", "enum": ["headless", "full"], "description": "full: for sites that refuse a headless browser"},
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
  return {run_command_spec(), run_script_spec(), read_file_spec(), write_file_spec(),    task_failed_spec(),
          task_done_spec(),   note_spec(),       ask_user_spec(),  run_recording_spec(), run_intent_spec()};
}

}  // namespace glovebox

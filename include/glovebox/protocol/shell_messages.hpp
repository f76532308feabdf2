#pragma once

#include <string>
#include <variant>
#include <vector>

#include "glovebox/protocol/messages.hpp"
#include "glovebox/protocol/workspace.hpp"

// The messages on a shell's control socket, after its from_agent::Ready. A Sync, an Upload or an Answer gets
// one Reply, and the next order comes only after that.
namespace glovebox::door::shell {

// A text for bash, or a script for Python. `cwd` is relative to the workspace.
struct Command {
  std::string command;
  std::string cwd;
  double timeout_s = 0;
  bool is_script = false;
};
GLOVEBOX_RECORD(Command, command, cwd, timeout_s, is_script)

// Take the entries that others wrote, run the command if there is one, and report what has changed.
struct Sync {
  static constexpr std::string_view kName = "sync";
  std::vector<WorkspaceEntry> put;
  std::int64_t quota_bytes = 0;
  std::optional<Command> run;
};
GLOVEBOX_RECORD(Sync, put, quota_bytes, run)

// Send the bytes of these files, which the gateway lacks.
struct Upload {
  static constexpr std::string_view kName = "upload";
  std::vector<std::string> paths;
};
GLOVEBOX_RECORD(Upload, paths)

// A call to a browser tool that a script wants. The script stands still until the Answer.
struct Action {
  static constexpr std::string_view kName = "action";
  std::string tool;
  Json arguments;
};
GLOVEBOX_RECORD(Action, tool, arguments)

// What came of an Action. The browser's agent gives it, and the gateway adds the files.
struct Answer {
  static constexpr std::string_view kName = "answer";
  std::string text;
  bool is_error = false;
  Json data;
  double waited_s = 0;              // for a person, which does not count as the script's time
  std::optional<std::string> stop;  // why the script must end here
  std::vector<WorkspaceEntry> put;
};
GLOVEBOX_RECORD(Answer, text, is_error, data, waited_s, stop, put)

// Has an action carried out. It never throws.
using ActionHandler = std::function<Task<Answer>(Action)>;

// The gateway's last message on a script's socket.
struct ScriptEnded {
  static constexpr std::string_view kName = "ended";
  mcp::ToolResult result;
};
GLOVEBOX_RECORD(ScriptEnded, result)

// What the gateway sends on a script's socket. The agent sends an Answer to each Action.
using ScriptMessage = std::variant<Action, ScriptEnded>;

// Call back, and join that connection to the server on this port of the sandbox. It may come at any time, and
// gets no Reply.
struct Connect {
  static constexpr std::string_view kName = "connect";
  std::string call_back_id;
  int port = 0;
};
GLOVEBOX_RECORD(Connect, call_back_id, port)

using Order = std::variant<Sync, Upload, Answer, Connect, to_agent::Cancel>;

GLOVEBOX_ENUM(Limit, kMemory, kProcesses, kDisk)

std::string to_string(Limit limit);

// How a command ended. It has an exit_code or a signal.
struct CommandResult {
  std::optional<int> exit_code;
  std::optional<int> signal;
  bool timed_out = false;
  bool stopped = false;
  std::optional<Limit> limit;  // that it hit
  std::string stdout_;
  bool stdout_truncated = false;
  std::string stderr_;
  bool stderr_truncated = false;
  // For a script, whose two streams are joined in stdout.
  std::optional<int> line;           // at which it failed or was ended
  std::optional<std::string> error;  // its exception
  bool has_other_inputs = true;      // than the page: files, the web, the clock or chance
};
GLOVEBOX_RECORD(CommandResult, exit_code, signal, timed_out, stopped, limit, stdout_, stdout_truncated,
                stderr_, stderr_truncated, line, error, has_other_inputs)

// A shell's own word, which the gateway checks against what it has stored.
struct Reply {
  std::optional<Action> action;  // the script goes on after its Answer
  std::optional<CommandResult> result;
  std::optional<std::string> refusal;  // why the command did not start
  std::vector<std::string> notes;      // sentences for the model
  WorkspaceChanges changes;
};
GLOVEBOX_RECORD(Reply, action, result, refusal, notes, changes)

std::string encode_order(Order order);
std::string encode_reply(Reply reply);
std::string encode_script_message(ScriptMessage message);
// These throw an Error for what is no such message.
Order parse_order(std::string_view text);
Reply parse_reply(std::string_view text);
ScriptMessage parse_script_message(std::string_view text);

}  // namespace glovebox::door::shell

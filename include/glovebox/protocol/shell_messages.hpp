#pragma once

#include <string>
#include <variant>
#include <vector>

#include "glovebox/protocol/messages.hpp"
#include "glovebox/protocol/workspace.hpp"

// The messages on a shell's control socket, after its from_agent::Ready. A Sync or an Upload gets one Reply,
// and the next order comes only after that.
namespace glovebox::door::shell {

// A script for bash. `cwd` is relative to the workspace.
struct Command {
  std::string command;
  std::string cwd;
  double timeout_s = 0;
};
GLOVEBOX_RECORD(Command, command, cwd, timeout_s)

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

using Order = std::variant<Sync, Upload, to_agent::Cancel>;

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
};
GLOVEBOX_RECORD(CommandResult, exit_code, signal, timed_out, stopped, limit, stdout_, stdout_truncated,
                stderr_, stderr_truncated)

// A shell's own word, which the gateway checks against what it has stored.
struct Reply {
  std::optional<CommandResult> result;
  std::optional<std::string> refusal;  // why the command did not start
  std::vector<std::string> notes;      // sentences for the model
  WorkspaceChanges changes;
};
GLOVEBOX_RECORD(Reply, result, refusal, notes, changes)

std::string encode_order(Order order);
std::string encode_reply(Reply reply);
// These two throw an Error for what is no such message.
Order parse_order(std::string_view text);
Reply parse_reply(std::string_view text);

}  // namespace glovebox::door::shell

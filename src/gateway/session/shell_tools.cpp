// run_command and run_script: the tools that run in the session's shell.

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "workspace_tools.hpp"

namespace glovebox::gateway {
namespace {

constexpr double kUsualCommandSeconds = 45;
constexpr double kUsualScriptSeconds = 120;
constexpr std::size_t kMaxCommandBytes = 100000;  // the kernel takes 128 KiB in one argument
constexpr std::size_t kMaxOutputBytes = std::size_t{3} * 64 * 1024;  // a broken byte becomes three
constexpr std::size_t kMaxPrintedBytes = 12000;
constexpr std::size_t kMaxScriptErrorBytes = 2000;
constexpr std::size_t kMaxFilesListed = 100;
constexpr std::size_t kMaxFilesNamed = 10;

door::shell::Command read_command(const Fields& fields) {
  door::shell::Command command{
      fields.required_string("command"), fields.string("cwd").value_or(""),
      fields.number("timeout_s", 0.001, kLongestTurnSeconds).value_or(kUsualCommandSeconds)};
  const auto check = [&fields](const char* name, const std::string& text) {
    if (text.size() > kMaxCommandBytes || text.find('\0') != std::string::npos)
      throw fields.error(name, "takes 100,000 bytes at most, and no NUL. Put more in a file, and run that.");
  };
  check("command", command.command);
  check("cwd", command.cwd);
  return command;
}

std::string describe_limit(door::shell::Limit limit, const Config& config) {
  if (limit == door::shell::Limit::kMemory)
    return fmt::format("A process was killed at the limit of {} MiB of memory ([sandbox] memory_mb).",
                       config.sandbox.memory_mb);
  if (limit == door::shell::Limit::kProcesses)
    return fmt::format("The limit of {} processes was hit ([sandbox] max_processes), and all were killed.",
                       config.sandbox.max_processes);
  return fmt::format("The disk is full: /workspace holds {} MiB ([limits] workspace_mb), and /tmp {} MiB.",
                     config.limits.workspace_mb, config.sandbox.memory_mb / 2);
}

std::string describe_ending(const door::shell::CommandResult& ended, double timeout_s) {
  if (ended.exit_code) return fmt::format("Exit code {}.", *ended.exit_code);
  if (ended.timed_out)
    return fmt::format(
        "The command was killed at its time limit of {} s. Raise timeout_s, or run it in the background.",
        timeout_s);
  if (ended.stopped) return "The command was killed, as the turn was stopped.";
  return fmt::format("The command was killed by signal {}.", ended.signal.value_or(0));
}

// The output is cut again here, as the shell may have been taken over.
mcp::ToolResult command_result(ShellReport report, double timeout_s, const Config& config) {
  if (!report.result) return mcp::ToolResult::failure(fmt::format("{}", fmt::join(report.notes, "\n")));
  const door::shell::CommandResult& ended = *report.result;

  Json facts = {{"timed_out", ended.timed_out},
                {"exit_code", ended.exit_code ? Json(*ended.exit_code) : Json()},
                {"signal", ended.signal ? Json(*ended.signal) : Json()},
                {"limit", ended.limit ? Json(to_string(*ended.limit)) : Json()}};
  if (ended.limit) report.notes.insert(report.notes.begin(), describe_limit(*ended.limit, config));
  facts["notes"] = report.notes;

  std::string text = describe_ending(ended, timeout_s);
  for (const std::string& note : report.notes) text += "\n" + note;
  const auto add_stream = [&](const std::string& stream, const std::string& bytes, bool truncated) {
    const std::string output = clip(bytes, kMaxOutputBytes);
    facts[stream] = output;
    facts[stream + "_truncated"] = truncated;
    if (output.empty()) return;
    if (!text.ends_with('\n')) text += '\n';
    text += fmt::format("{}{}:\n{}", stream,
                        truncated ? " (its first 64 KiB; send it to a file for all)" : "", output);
  };
  add_stream("stdout", ended.stdout_, ended.stdout_truncated);
  add_stream("stderr", ended.stderr_, ended.stderr_truncated);

  mcp::ToolResult result = mcp::ToolResult::success(text);
  result.is_error = ended.exit_code != 0 || ended.limit == door::shell::Limit::kProcesses || !report.is_saved;
  result.structured = std::move(facts);
  return result;
}

Task<ShellReport> run_in_shell(const WorkspaceAccess& access, ShellJob job, std::stop_token stop) {
  job.has_web = access.has_web;
  ShellReport report = co_await access.shell.run(access.session, std::move(job), std::move(stop));
  report.saved_files.resize(std::min(report.saved_files.size(), kMaxFilesListed));
  for (const std::string& path : report.saved_files) access.session->note_saved_file(path);
  co_return report;
}

// Such as ` at line 3: "total += row[2]"`.
std::string describe_line(const door::shell::CommandResult& ended, const std::string& script) {
  const std::vector<std::string_view> lines = split(script, '\n');
  const int number = ended.line.value_or(0);
  if (number < 1 || number > std::ssize(lines)) return "";
  return fmt::format(" at line {}: {}", number, quote(trim(lines[number - 1])));
}

std::string describe_script_ending(const door::shell::CommandResult& ended,
                                   const door::shell::Command& script, const std::string& why_stopped) {
  const std::string line = describe_line(ended, script.command);
  if (!why_stopped.empty()) return fmt::format("The script was stopped{}\n{}", line, why_stopped);
  if (ended.timed_out)
    return fmt::format("The script timed out{}\nIts limit was {} s. Raise timeout_s, or do less at a time.",
                       line, script.timeout_s);
  if (ended.stopped) return "The script was ended, as the turn was stopped.";
  if (ended.error)
    return fmt::format("The script failed{}\n{}", line, clip(*ended.error, kMaxScriptErrorBytes));
  if (ended.signal) return fmt::format("The script was killed by signal {}.", *ended.signal);
  return ended.exit_code == 0 ? "The script ran to its end."
                              : fmt::format("The script exited with code {}.", ended.exit_code.value_or(0));
}

// What it printed is only in `stdout`. The agent puts that last in the text, after the page's changes, so
// that it cannot pass for them.
mcp::ToolResult script_result(ShellReport report, const door::shell::Command& script,
                              const ScriptAccount& account, const std::string& why_stopped,
                              const Config& config) {
  const door::shell::CommandResult ended = report.result.value_or(door::shell::CommandResult());
  const bool is_whole = ended.exit_code == 0 && why_stopped.empty();
  if (ended.limit) report.notes.insert(report.notes.begin(), describe_limit(*ended.limit, config));
  std::string text = report.result ? describe_script_ending(ended, script, why_stopped) : "";
  for (const std::string& note : report.notes) text += "\n" + note;
  text += "\n" + (is_whole ? account.brief() : account.full());
  const std::vector<std::string>& files = report.saved_files;
  for (std::size_t at = 0; at < std::min(files.size(), kMaxFilesNamed); ++at)
    text += fmt::format("\nIt wrote the file {}.", quote(files[at]));
  if (files.size() > kMaxFilesNamed) text += "\nIt wrote more files too.";

  mcp::ToolResult result = mcp::ToolResult::success(std::string(trim(text)));
  result.is_error = !is_whole || !report.is_saved;
  result.structured = {
      {"stdout", clip(ended.stdout_, kMaxPrintedBytes)},
      {"stdout_truncated", ended.stdout_truncated || ended.stdout_.size() > kMaxPrintedBytes},
      {"timed_out", ended.timed_out && why_stopped.empty()},
      {"line", ended.line ? Json(*ended.line) : Json()},
      {"actions", account.actions()},
      {"files", files},
      {"has_other_inputs", ended.has_other_inputs}};
  return result;
}

struct ScriptProgress {
  int asked = 0;  // some actions never reach the gate, so the account may have fewer
  std::string why_stopped;
};

Task<door::shell::Answer> act_for_script(const WorkspaceAccess& access, ScriptProgress& progress,
                                         door::shell::Action action, std::stop_token stop) {
  door::shell::Answer answer;
  if (stop.stop_requested()) {
    answer.stop = "The turn was stopped.";
  } else if (++progress.asked > ScriptAccount::kMaxActions) {
    answer.stop = "A script may make 2,000 actions. Do the rest in another.";
  } else {
    answer = co_await access.act(std::move(action));
  }
  progress.why_stopped = clip(answer.stop.value_or(""), kMaxScriptErrorBytes);
  co_return answer;
}

}  // namespace

Task<mcp::ToolResult> run_command(const WorkspaceAccess& access, const Fields& fields, std::stop_token stop) {
  const ShellJob job{read_command(fields)};
  ShellReport report = co_await run_in_shell(access, job, std::move(stop));
  co_return command_result(std::move(report), job.command.timeout_s, access.config);
}

Task<mcp::ToolResult> run_script(const WorkspaceAccess& access, const Fields& fields, std::stop_token stop) {
  if (!access.act) throw Error(ErrorCode::kNotGranted, "Not run: a script needs the browser's agent.");
  ShellJob job;
  job.command = {
      .command = fields.required_string("script"),
      .timeout_s = fields.number("timeout_s", 0.001, kLongestTurnSeconds).value_or(kUsualScriptSeconds),
      .is_script = true};
  if (job.command.command.size() > kMaxCommandBytes)
    throw fields.error("script", "takes 100,000 bytes at most. Put its data in a file, and read that.");

  ScriptProgress progress;
  job.act = [&](door::shell::Action action) {
    return act_for_script(access, progress, std::move(action), stop);
  };
  ShellReport report;
  try {
    report = co_await run_in_shell(access, job, stop);
  } catch (const Error& problem) {
    report.notes.push_back(problem.message());
  }
  const ScriptAccount account = co_await access.account();
  co_return script_result(std::move(report), job.command, account, progress.why_stopped, access.config);
}

}  // namespace glovebox::gateway

#include <unistd.h>

#include <boost/asio/this_coro.hpp>

#include "embedded/kBrowserModule.hpp"
#include "embedded/kScriptRunner.hpp"
#include "glovebox/agent/shell/command.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/socket.hpp"
#include "job.hpp"

namespace glovebox::agent {
namespace {

constexpr const char* kPython = "/usr/bin/python3";
constexpr std::size_t kMaxActionBytes = std::size_t{2} * 1024 * 1024;
constexpr int kMaxActionDepth = 16;
constexpr std::size_t kMaxReportBytes = std::size_t{64} * 1024;

// The script's end of its socket speaks in lines of JSON: an action, and then its answer.
struct ActionChannel {
  net::Socket socket;
  door::shell::ActionHandler act;
  std::shared_ptr<JobClock> clock;
  bool is_over = false;
};

Task<> answer_action(ActionChannel& channel, std::string line) {
  const Json asked = parse_json(line, kMaxActionDepth);
  door::shell::Action action{string_member(asked, "tool"), member(asked, "arguments")};
  JobClock& clock = *channel.clock;
  clock.is_held = true;
  const door::shell::Answer answer = co_await channel.act(std::move(action));
  clock.deadline = answer.stop ? Clock::now() : clock.deadline + seconds(answer.waited_s);
  clock.is_held = false;
  clock.changed.notify();
  // With no answer it stays at the line of that action, and is ended there.
  channel.is_over = channel.is_over || Clock::now() >= clock.deadline;
  if (channel.is_over) co_return;
  const std::string reply =
      to_text({{"text", answer.text}, {"is_error", answer.is_error}, {"data", answer.data}}) + "\n";
  co_await channel.socket.write(reply);
}

Task<> serve_actions(std::shared_ptr<ActionChannel> channel) {
  try {
    for (std::string unread; !channel->is_over;) {
      const std::string more = co_await channel->socket.read();
      unread += more;
      if (more.empty() || unread.size() > kMaxActionBytes) throw invalid_request("No action came.");
      if (more.ends_with('\n') && !channel->is_over)
        co_await answer_action(*channel, std::exchange(unread, {}));
    }
  } catch (const Error&) {
    channel->socket.close();
  }
}

// The runner writes JSON as it ends. At a SIGTERM, Python's fault handler writes a traceback instead.
void read_report(const Descriptor& file, door::shell::CommandResult& result) {
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string text = read_some(file, kMaxReportBytes);
  const Json report = try_parse_json(text);
  std::int64_t line = integer_member(report, "line");
  constexpr std::string_view kFrame = R"(File "<script>", line )";
  if (const auto at = text.find(kFrame); report.is_discarded() && at != std::string::npos) {
    const std::size_t digits = at + kFrame.size();
    line = parse_count(text.substr(digits, text.find(' ', digits) - digits)).value_or(0);
  }
  if (line > 0) result.line = static_cast<int>(line);
  if (member(report, "error").is_string()) result.error = string_member(report, "error");
  result.has_other_inputs = member(report, "has_other_inputs") != false;
}

}  // namespace

Task<door::shell::CommandResult> run_python_script(door::shell::Command order,
                                                   std::vector<std::string> environment,
                                                   door::shell::ActionHandler act, std::stop_token stop) {
  if (::access(kPython, X_OK) != 0)
    throw Error(ErrorCode::kSandboxUnavailable,
                "Not run: the sandbox has no Python. With bubblewrap, install python3 and python3-openpyxl "
                "on the host.");
  const Executor executor = co_await boost::asio::this_coro::executor;
  auto ends = net::socket_pair(executor);
  const auto clock = std::make_shared<JobClock>(JobClock{after(seconds(order.timeout_s))});
  const auto channel = std::make_shared<ActionChannel>(ActionChannel{ends.first, std::move(act), clock});
  const OnExit closed([channel] { channel->socket.close(); });
  const Descriptor report = memory_file("");

  Job job{.process = {.program = kPython,
                      .arguments = {"-uBP", "-c", std::string(embedded::kScriptRunner)},
                      .environment = std::move(environment)},
          .clock = clock,
          .is_script = true};
  // In the order that runner.py expects.
  job.inputs.push_back(std::move(ends.second));
  job.inputs.push_back(memory_file(embedded::kBrowserModule));
  job.inputs.push_back(memory_file(order.command));
  job.inputs.emplace_back(::dup(report.get()));
  spawn(executor, serve_actions(channel));
  door::shell::CommandResult result = co_await run_job(std::move(job), std::move(stop));
  channel->is_over = true;
  // If it died in an action, the gateway still owes that one's answer.
  while (clock->is_held) co_await clock->changed.wait();
  read_report(report, result);
  co_return result;
}

}  // namespace glovebox::agent

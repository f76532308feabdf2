#include <fcntl.h>
#include <fmt/format.h>

#include <boost/asio/this_coro.hpp>

#include "agent/engine/claude_code_setup.hpp"
#include "agent/engine/user_message.hpp"
#include "glovebox/agent/engine/engine.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/http_server.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/protocol/door.hpp"

// The Claude Code CLI runs the loop.

namespace glovebox::agent::engines::claude_code {
namespace {

constexpr std::size_t kMaxCliRequestBytes = std::size_t{64} * 1024 * 1024;

std::string whole_stream(const ModelReply& reply, const std::string& model) {
  const Json usage = {{"input_tokens", 0}, {"output_tokens", 0}};  // the gateway does the counting
  const Json message = {{"id", new_id("msg")}, {"type", "message"},        {"role", "assistant"},
                        {"model", model},      {"content", Json::array()}, {"usage", usage}};
  std::string events = model_event("message_start", {{"message", message}});
  for (std::size_t index = 0; index < reply.content.size(); ++index)
    events += block_events(index, reply.content[index]);
  return events +
         model_event("message_delta", {{"delta", {{"stop_reason", reply.stop_reason}}}, {"usage", usage}}) +
         model_event("message_stop");
}

// One process of the CLI. Its tool calls come as MCP messages on its output, and its model calls to a
// loopback port, from which they go through the door. It is given only whole replies, so that no action runs
// on half of one, and it is ended whenever the history changes beneath it.
class CliRun : public std::enable_shared_from_this<CliRun> {
 public:
  explicit CliRun(Conversation& conversation) : conversation_(conversation) {
    // None is marked as read-only, as the CLI would run those at once and out of order.
    for (const Json& tool : conversation.tools()) {
      tools_.add({tool["name"], tool["description"], tool["inputSchema"], false,
                  [this](const Json&, const std::stop_token&) { return conversation_.run_call(call_id_); },
                  tool.contains("_meta") ? Json{{"_meta", tool["_meta"]}} : Json()});
    }
  }

  Task<> run(std::filesystem::path program) {
    const Executor executor = co_await boost::asio::this_coro::executor;
    const std::filesystem::path home = std::filesystem::path("/tmp") / new_id("claude");
    const OnExit clean([&home] {
      std::error_code ignored;
      std::filesystem::remove_all(home, ignored);
    });
    const net::Listener listener = net::Listener::tcp(executor, {.host = "127.0.0.1"});
    const net::HttpServer server(
        listener,
        {.handle = [self = shared_from_this()](net::HttpExchange& exchange) { return serve(self, exchange); },
         .refuse = [](const Error& cause) { return net::HttpResponse{400, {}, cause.message()}; },
         .max_connections = 16});
    const CliStart start =
        cli_start_for(conversation_.turn().history().messages(), conversation_.model_name());
    auto input = net::socket_pair(executor);
    auto output = net::socket_pair(executor);
    {
      const Descriptor file = open_file(program, O_PATH);
      net::ProcessOptions options = prepare(home, start, listener.port());
      options.descriptors = {input.second.get(), output.second.get(), output.second.get(), file.get()};
      process_ = std::make_unique<net::Process>(executor, options);
      input.second = Descriptor();
      output.second = Descriptor();
    }
    const std::stop_callback on_stop(conversation_.turn().stop(), [this] { end(); });
    try {
      const std::string line = to_text(start.first_message) + "\n";
      co_await input.first.write(line);
      co_await follow(input.first, output.first);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kIoError) failure_ = std::current_exception();
    }
    const bool was_ended = is_over_;
    end();
    while (is_asking_) co_await answered_.wait();
    const std::string ending = co_await process_->wait();
    conversation_.answer_open_calls();
    if (failure_) std::rethrow_exception(failure_);
    if (was_ended || conversation_.outcome()) co_return;
    throw Error(ErrorCode::kEngineUnavailable,
                fmt::format("The Claude Code CLI {} before the turn was done. It said: {}", ending,
                            quote(last_words_, 1000)));
  }

 private:
  [[nodiscard]] net::ProcessOptions prepare(const std::filesystem::path& home, const CliStart& start,
                                            std::uint16_t port) const {
    const auto write = [&home](const char* name, const std::string& text) {
      write_all(open_file(home / name, O_WRONLY | O_CREAT | O_EXCL), text);
      return home / name;
    };
    std::filesystem::create_directory(home);
    const auto transcript = start.transcript.empty() ? "" : write("past.jsonl", start.transcript);
    return {.program = "/proc/self/fd/3",
            .arguments = cli_arguments(conversation_.model_name(),
                                       write("prompt.txt", conversation_.system_prompt()), transcript),
            .environment = cli_environment(home, port, token_)};
  }

  void end() {
    is_over_ = true;
    process_->kill();
  }

  // Reads up to the CLI's result, or its end.
  Task<> follow(net::Socket input, net::Socket output) {
    for (std::string unread; !is_over_;) {
      const auto line_end = unread.find('\n');
      if (line_end == std::string::npos) {
        const std::string more = co_await output.read();
        if (more.empty()) co_return;
        unread += more;
        continue;
      }
      const Json line = try_parse_json(unread.substr(0, line_end));
      if (line.is_discarded()) last_words_ = clip(last_words_ + unread.substr(0, line_end + 1), 1000);
      unread.erase(0, line_end + 1);
      if (member(line, "type") == "control_request") co_await answer(input, line);
      if (member(line, "type") != "result") continue;
      last_words_ += string_member(line, "result") + (line.contains("errors") ? to_text(line["errors"]) : "");
      co_return;
    }
  }

  Task<> answer(net::Socket input, Json control) {
    const Json& message = member(member(control, "request"), "message");
    call_id_ = string_member(member(member(message, "params"), "_meta"), "claudecode/toolUseId");
    const std::optional<Json> answered = co_await tools_.handle(message, conversation_.turn().stop());
    if (conversation_.outcome()) end();
    const Json nothing = {{"jsonrpc", "2.0"}, {"result", Json::object()}};
    const Json response = {{"subtype", "success"},
                           {"request_id", member(control, "request_id")},
                           {"response", {{"mcp_response", answered.value_or(nothing)}}}};
    const std::string line = to_text({{"type", "control_response"}, {"response", response}}) + "\n";
    co_await input.write(line);
  }

  static Task<> serve(std::shared_ptr<CliRun> self, net::HttpExchange& exchange) {
    const net::HttpHead& head = exchange.request();
    net::HttpResponse response{.status = 404};
    if (head.path() == door::kMessagesPath && head.headers.get("x-api-key") == self->token_) {
      const std::string body = co_await exchange.read_body(kMaxCliRequestBytes);
      if (self->is_over_ || self->is_asking_) co_return;
      response.body = co_await self->ask_model(body);
      if (response.body.empty()) co_return;
      response.status = 200;
      response.headers.add("Content-Type", "text/event-stream");
    }
    co_await exchange.respond(std::move(response));
  }

  // The reply for the CLI, or nothing if this run is over.
  Task<std::string> ask_model(std::string body) {
    is_asking_ = true;
    const OnExit done([this] {
      is_asking_ = false;
      answered_.notify();
    });
    try {
      conversation_.answer_open_calls();
      const Json request = parse_json(body, door::kMaxMessageDepth);
      const std::string fields =
          fmt::format(R"("system":{},"tools":{},"messages":{})", to_text(member(request, "system")),
                      to_text(member(request, "tools")), to_text(member(request, "messages")));
      bool has_calls = false;
      if (!std::exchange(has_asked_, true) || !conversation_.needs_room())
        has_calls = co_await conversation_.ask(fields);
      const std::optional<Outcome>& outcome = conversation_.outcome();
      if (has_calls || (outcome && outcome->status == TurnStatus::kCompleted && !outcome->text.empty()))
        co_return whole_stream(conversation_.reply(), conversation_.model_name());
    } catch (...) {
      failure_ = std::current_exception();
    }
    end();
    co_return "";
  }

  Conversation& conversation_;
  mcp::Server tools_;
  std::unique_ptr<net::Process> process_;
  std::string token_ = new_id("cli");
  std::string call_id_;
  std::string last_words_;
  bool has_asked_ = false;
  bool is_asking_ = false;
  bool is_over_ = false;
  std::exception_ptr failure_;
  Signal answered_;
};

}  // namespace

Task<> run(Conversation& conversation, std::filesystem::path program) {
  TurnContext& turn = conversation.turn();
  co_await conversation.open();
  while (!conversation.outcome() && !turn.stopped()) {
    co_await conversation.make_room();
    // The CLI starts only from a user's text, and not from a tool's result or a reply.
    const Json& last = turn.history().messages().back();
    if (last["role"] != "user" || last["content"].back()["type"] == "tool_result")
      turn.record(user_text("Go on."));
    const auto cli = std::make_shared<CliRun>(conversation);
    co_await cli->run(program);
  }
}

}  // namespace glovebox::agent::engines::claude_code

#include "cli_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <boost/asio/this_coro.hpp>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/http_server.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxCliRequestBytes = std::size_t{64} * 1024 * 1024;

Task<> write_lines(net::Socket input, std::vector<Json> lines) {
  std::string text;
  for (const Json& line : lines) text += to_text(line) + "\n";
  if (!text.empty()) co_await input.write(text);
}

// A CLI changes a result on its way: it adds a path, or drops the mark of failure. The next process starts
// from the journal, so that is put back. Otherwise each turn would void the cache and the signatures.
std::string fields_with_journals_results(Json request, const Json& history) {
  std::map<std::string, const Json*> results;
  for (const Json& message : history) {
    for (const Json& block : message["content"]) {
      if (member(block, "type") == "tool_result") results[string_member(block, "tool_use_id")] = &block;
    }
  }
  Json& messages = request["messages"];
  for (Json& message : messages) {
    Json& content = message["content"];
    if (content.is_string()) content = Json::array({{{"type", "text"}, {"text", content}}});
    for (Json& block : content) {
      block.erase("cache_control");
      if (const auto own = results.find(string_member(block, "tool_use_id")); own != results.end())
        block = *own->second;
    }
  }
  return fmt::format(R"("system":{},"tools":{},"messages":{})", to_text(request["system"]),
                     to_text(request["tools"]), with_cache_breakpoints(messages));
}

class CliRun : public std::enable_shared_from_this<CliRun> {
 public:
  CliRun(Conversation& conversation, std::unique_ptr<Cli> cli)
      : conversation_(conversation), cli_(std::move(cli)) {}

  Task<> run(std::filesystem::path program) {
    const Executor executor = co_await boost::asio::this_coro::executor;
    const net::Listener listener = net::Listener::tcp(executor, {.host = "127.0.0.1"});
    const net::HttpServer server(
        listener,
        {.handle = [self = shared_from_this()](net::HttpExchange& exchange) { return serve(self, exchange); },
         .refuse = [](const Error& cause) { return net::HttpResponse{400, {}, cause.message()}; },
         .max_connections = 16});
    const CliHome home{std::filesystem::path("/tmp") / new_id("cli"),
                       fmt::format("http://127.0.0.1:{}", listener.port()), token_};
    std::filesystem::create_directory(home.folder);
    const OnExit clean([&home] {
      std::error_code ignored;
      std::filesystem::remove_all(home.folder, ignored);
    });
    auto input = net::socket_pair(executor);
    auto output = net::socket_pair(executor);
    {
      const Descriptor file = open_file(program, O_PATH);
      net::ProcessOptions options = cli_->prepare(home);
      options.program = "/proc/self/fd/3";
      options.environment.push_back("HOME=" + home.folder.string());
      options.environment.push_back("TMPDIR=" + home.folder.string());
      options.descriptors = {input.second.get(), output.second.get(), output.second.get(), file.get()};
      process_ = std::make_unique<net::Process>(executor, options);
      input.second = Descriptor();
      output.second = Descriptor();
    }
    const std::stop_callback on_stop(conversation_.turn().stop(), [this] { end(); });
    try {
      co_await write_lines(input.first, cli_->first_lines());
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
                fmt::format("The {} CLI {} before the turn was done. It said: {}", cli_->name(), ending,
                            quote(last_words_, 1000)));
  }

 private:
  void end() {
    is_over_ = true;
    process_->kill();
  }

  // Reads up to the end of the CLI's turn, or its own.
  Task<> follow(net::Socket input, net::Socket output) {
    std::string unread;
    for (std::size_t searched = 0; !is_over_;) {
      const auto line_end = unread.find('\n', searched);
      if (line_end == std::string::npos) {
        searched = unread.size();
        const std::string more = co_await output.read();
        if (more.empty()) co_return;
        unread += more;
        continue;
      }
      Json line = try_parse_json(std::string_view(unread).substr(0, line_end));
      if (line.is_discarded()) last_words_ = clip(last_words_ + unread.substr(0, line_end + 1), 1000);
      unread.erase(0, line_end + 1);
      searched = 0;
      Cli::Answer answer = co_await cli_->hear(std::move(line));
      if (answer.last_words) {
        last_words_.insert(0, *answer.last_words);
        co_return;
      }
      if (!answer.lines.empty() && conversation_.outcome()) end();
      if (!is_over_) co_await write_lines(input, std::move(answer.lines));
    }
  }

  static Task<> serve(std::shared_ptr<CliRun> self, net::HttpExchange& exchange) {
    const net::HttpHead& head = exchange.request();
    net::HttpResponse response{.status = 404};
    const bool has_token =
        head.headers.get("x-api-key") == self->token_ || head.bearer("Authorization") == self->token_;
    if (head.path() == self->cli_->model_path() && has_token) {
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
      const std::string fields =
          fields_with_journals_results(cli_->translate_request(parse_json(body, door::kMaxMessageDepth)),
                                       conversation_.turn().history().messages());
      bool has_calls = false;
      if (!std::exchange(has_asked_, true) || !conversation_.needs_room())
        has_calls = co_await conversation_.ask(fields);
      const std::optional<Outcome>& outcome = conversation_.outcome();
      if (has_calls || (outcome && outcome->status == TurnStatus::kCompleted && !outcome->text.empty()))
        co_return cli_->reply_stream(conversation_.reply());
    } catch (...) {
      failure_ = std::current_exception();
    }
    end();
    co_return "";
  }

  Conversation& conversation_;
  std::unique_ptr<Cli> cli_;
  std::unique_ptr<net::Process> process_;
  std::string token_ = new_id("cli");
  std::string last_words_;
  bool has_asked_ = false;
  bool is_asking_ = false;
  bool is_over_ = false;
  std::exception_ptr failure_;
  Signal answered_;
};

}  // namespace

std::filesystem::path CliHome::write(const std::string& name, std::string_view text) const {
  write_all(open_file(folder / name, O_WRONLY | O_CREAT | O_EXCL), text);
  return folder / name;
}

Task<> run_cli(Conversation& conversation, std::unique_ptr<Cli> cli, std::filesystem::path program) {
  const auto run = std::make_shared<CliRun>(conversation, std::move(cli));
  co_await run->run(program);
}

}  // namespace glovebox::agent

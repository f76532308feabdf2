#include <unistd.h>

#include "glovebox/net/http_client.hpp"
#include "glovebox/net/http_server.hpp"
#include "glovebox/net/process.hpp"
#include "support.hpp"

namespace glovebox {
namespace {

Task<> answer_with_body(net::HttpExchange& exchange) {
  const std::string body = co_await exchange.read_body(1000);
  co_await exchange.begin_stream(200, net::Headers());
  co_await exchange.write_stream(body);
  if (body != "cut") co_await exchange.end_stream();
}

}  // namespace

ASYNC_TEST(Signal, AWaitEndsByNotifyDeadlineOrStop) {
  const Signal signal;
  Timer timer(executor);
  timer.set(Clock::now(), [&signal] { signal.notify(); });
  const bool notified = co_await signal.wait();
  const bool after_deadline = co_await signal.wait(Clock::now());
  std::stop_source stop;
  timer.set(Clock::now(), [&stop] { stop.request_stop(); });
  const bool after_stop = co_await signal.wait(kNever, stop.get_token());
  EXPECT_TRUE(notified);
  EXPECT_FALSE(after_deadline || after_stop);
}

ASYNC_TEST(Http, ACutStreamIsAnErrorEvenOnALongSocketPath) {
  const ScratchFolder scratch;
  const auto folder = scratch.path() / std::string(150, 'a');
  std::filesystem::create_directory(folder);
  const net::HttpServer server(net::Listener::local(executor, folder / "socket"),
                               {.handle = answer_with_body, .max_connections = 9});
  const auto client = net::make_local_client([&folder] { return net::connect_unix(folder / "socket"); });
  net::HttpCall call{.method = "POST", .url = "http://x/", .body = "whole"};
  auto response = co_await client->send(call);
  const std::string body = co_await response->read_all(100);
  EXPECT_EQ(body, "whole");

  call.body = "cut";
  response = co_await client->send(call);
  const std::string error = co_await error_of_task(response->read_all(100));
  EXPECT_THAT(error, StartsWith("io_error"));
}

TEST(Http, AHeaderValueCannotStartAnotherField) {
  net::Headers headers;
  headers.add("X-Name", "a\r\nSet-Cookie: b");
  EXPECT_EQ(headers.get("x-name").find_first_of("\r\n"), std::string::npos);
}

ASYNC_TEST(Process, InheritsOnlyWhatIsNamed) {
  const Descriptor leaky(::dup(STDERR_FILENO));
  auto [ours, theirs] = net::socket_pair(executor);
  const std::string script =
      "test -e /proc/$$/fd/" + std::to_string(leaky.get()) + "; echo $? $A$HOME; exit 3";
  const net::Process process(executor, {.program = "/bin/sh",
                                        .arguments = {"-c", script},
                                        .environment = {"A=b"},
                                        .descriptors = {-1, theirs.get(), -1}});
  const std::string output = co_await ours.read();
  const std::string ending = co_await process.wait();
  EXPECT_EQ(output, "1 b\n");
  EXPECT_EQ(ending, "exited with status 3");
}

}  // namespace glovebox

#include <fmt/format.h>

#include "glovebox/base/error.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::net {
namespace {

class LocalStream final : public HttpStream {
 public:
  LocalStream(const Socket& socket, const HttpCall& call)
      : reader_(socket), idle_limit_(call.idle_limit), on_stop_(call.stop, [socket] { socket.close(); }) {}

  Task<> read_head() { head_ = co_await reader_.read_response(after(idle_limit_)); }
  [[nodiscard]] const HttpHead& head() const override { return head_; }
  Task<std::string> read() override { return reader_.read_body_part(after(idle_limit_)); }

 private:
  HttpReader reader_;
  Duration idle_limit_;
  HttpHead head_;
  std::stop_callback<std::function<void()>> on_stop_;
};

class LocalClient final : public HttpClient {
 public:
  explicit LocalClient(Connector connect) : connect_(std::move(connect)) {}

  Task<std::unique_ptr<HttpStream>> send(HttpCall call) override {
    HttpHead request{.method = call.method, .target = split_url(call.url).target, .headers = call.headers};
    request.headers.set("Host", "localhost");
    request.headers.set("Content-Length", std::to_string(std::ssize(call.body) + call.streamed_bytes));
    const std::string head = request_text(request);

    const Socket socket = co_await connect_();
    auto stream = std::make_unique<LocalStream>(socket, call);
    co_await socket.write(head, after(call.idle_limit));
    co_await socket.write(call.body, after(call.idle_limit));
    call.body = std::string();
    for (std::int64_t left = call.streamed_bytes; left > 0;) {
      const std::string piece = call.read_body(static_cast<std::size_t>(left));
      if (piece.empty()) throw Error(ErrorCode::kIoError, "It shrank while it was being sent.");
      co_await socket.write(piece, after(call.idle_limit));
      left -= std::ssize(piece);
    }
    co_await stream->read_head();
    co_return stream;
  }

 private:
  Connector connect_;
};

}  // namespace

Task<std::string> HttpStream::read_all(std::size_t limit) {
  std::string body;
  for (;;) {
    const std::string piece = co_await read();
    if (piece.empty()) co_return body;
    body += piece;
    if (body.size() > limit)
      throw Error(ErrorCode::kTooLarge, fmt::format("The answer is longer than {} bytes", limit));
  }
}

std::unique_ptr<HttpClient> make_local_client(Connector connect) {
  return std::make_unique<LocalClient>(std::move(connect));
}

}  // namespace glovebox::net

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::net {
namespace {

// A body has this long, and more for each byte that it has brought, but never for a longer silence.
constexpr auto kBodyAllowance = std::chrono::seconds(10);
constexpr double kSlowestBytesPerSecond = 4096;
constexpr auto kLongestSilence = std::chrono::seconds(30);
constexpr auto kWriteLimit = std::chrono::seconds(60);

Task<> report_hang_up(Socket socket, std::stop_source hung_up) {
  bool gone = true;
  try {
    gone = co_await socket.wait_for_hang_up();
  } catch (const Error&) {  // closed on our side, or the exchange is over
    gone = true;
  }
  if (gone) hung_up.request_stop();
}

}  // namespace

HttpResponse HttpResponse::json_text(int status, std::string body) {
  HttpResponse response{.status = status, .body = std::move(body) + "\n"};
  response.headers.add("Content-Type", "application/json");
  return response;
}

HttpExchange::HttpExchange(Socket socket, HttpReader& reader, HttpHead request)
    : socket_(std::move(socket)), reader_(reader), request_(std::move(request)) {}

Task<std::string> HttpExchange::read_body(std::size_t limit) {
  std::string body;
  while (!reader_.body_is_read()) body += co_await read_body_part(limit);
  co_return body;
}

Task<std::string> HttpExchange::read_body_part(std::size_t limit) {
  const auto check = [limit](std::uint64_t size) {
    if (size > limit)
      throw Error(ErrorCode::kTooLarge, fmt::format("The body is larger than {} bytes. Send less.", limit));
  };
  check(request_.content_length.value_or(0));
  const bool is_first = body_began_ == kNever;
  if (is_first) body_began_ = Clock::now();
  const Duration earned = seconds(static_cast<double>(body_bytes_) / kSlowestBytesPerSecond);
  const Deadline deadline = std::min(after(kLongestSilence), body_began_ + kBodyAllowance + earned);
  std::string part;
  try {
    if (is_first && equals_ignoring_case(request_.headers.get("Expect"), "100-continue"))
      co_await socket_.write("HTTP/1.1 100 Continue\r\n\r\n", after(kWriteLimit));
    part = co_await reader_.read_body_part(deadline);
  } catch (const Error& problem) {
    is_broken_ = problem.code() == ErrorCode::kIoError;
    if (problem.code() != ErrorCode::kTimeout) throw;
    throw Error(ErrorCode::kTimeout,
                "The body came too slowly. After its first 10 s, send at least 4 KiB a second.");
  }
  check(body_bytes_ += part.size());
  co_return part;
}

std::string HttpExchange::head_text(int status, Headers headers) {
  status_ = status;
  reusable_ = request_.keep_alive && reader_.body_is_read() && headers.get("Connection") != "close";
  for (const auto& [name, value] : extra_headers_) {
    if (!headers.find(name)) headers.add(name, value);
  }
  if (!reusable_) headers.set("Connection", "close");
  return response_text(status, headers);
}

Task<> HttpExchange::respond(HttpResponse response) {
  if (response.status != 204) response.headers.set("Content-Length", std::to_string(response.body.size()));
  std::string bytes = head_text(response.status, std::move(response.headers));
  if (request_.method != "HEAD") bytes += response.body;
  co_await socket_.write(bytes, after(kWriteLimit));
  complete_ = true;
}

Task<> HttpExchange::begin_stream(int status, Headers headers) {
  chunked_ = !request_.is_http_1_0 && !headers.find("Content-Length");
  if (chunked_) headers.set("Transfer-Encoding", "chunked");
  const std::string bytes = head_text(status, std::move(headers));
  co_await socket_.write(bytes, after(kWriteLimit));
}

Task<> HttpExchange::write_stream(std::string_view bytes) {
  if (bytes.empty()) co_return;
  const std::string framed =
      chunked_ ? fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes) : std::string(bytes);
  co_await socket_.write(framed, after(kWriteLimit));
}

Task<> HttpExchange::end_stream() {
  if (chunked_) co_await socket_.write("0\r\n\r\n", after(kWriteLimit));
  complete_ = true;
}

std::stop_token HttpExchange::watch_for_hang_up() {
  const std::stop_source hung_up;
  spawn(socket_.executor(), report_hang_up(socket_, hung_up));
  return hung_up.get_token();
}

std::pair<Socket, std::string> HttpExchange::take_over() {
  status_ = 101;
  return {socket_, reader_.take_buffered()};
}

}  // namespace glovebox::net

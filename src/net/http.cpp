#include "glovebox/net/http.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <limits>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::net {
namespace http = boost::beast::http;

namespace {

// Not Beast's serializer, which regroups repeated fields: a proxied head keeps its order.
std::string fields_text(const Headers& headers) {
  std::string text;
  for (const auto& [name, value] : headers) text.append(name).append(": ").append(value).append("\r\n");
  return text + "\r\n";
}

// One message as far as it has been parsed.
class Message {
 public:
  virtual ~Message() = default;
  virtual std::size_t parse(std::string_view bytes, boost::system::error_code& problem) = 0;
  virtual void parse_end_of_stream(boost::system::error_code& problem) = 0;

  HttpHead head;
  std::string body;
  bool head_is_read = false;
  bool is_read = false;
};

// Beast's parser, with no I/O and with our own containers.
template <bool kIsRequest>
class ParsedMessage final : public Message, http::basic_parser<kIsRequest> {
  using Text = boost::beast::string_view;
  using Code = boost::system::error_code;

 public:
  ParsedMessage() {
    this->header_limit(HttpReader::kMaxHeadBytes);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  std::size_t parse(std::string_view bytes, Code& problem) override {
    return this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), problem);
  }

  void parse_end_of_stream(Code& problem) override {
    if (this->got_some()) {
      this->put_eof(problem);
    } else {
      problem = http::error::end_of_stream;
    }
  }

 private:
  void on_request_impl(http::verb, Text method, Text target, int version, Code&) override {
    head.method = method;
    head.target = target;
    head.is_http_1_0 = version == 10;
  }
  void on_response_impl(int status, Text, int, Code&) override { head.status = status; }
  void on_field_impl(http::field, Text name, Text value, Code&) override {
    if (!head_is_read) head.headers.add(name, value);
  }
  void on_header_impl(Code&) override {
    head_is_read = true;
    head.keep_alive = this->keep_alive() && !head.is_http_1_0;
    if (const auto length = this->content_length()) head.content_length = *length;
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  std::size_t on_body_impl(Text piece, Code&) override {
    body.append(piece);
    return piece.size();
  }
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Code& problem) override {
    return on_body_impl(piece, problem);
  }
  void on_finish_impl(Code&) override { is_read = true; }
};

Error head_too_large() {
  return {ErrorCode::kTooLarge,
          fmt::format("The headers are longer than {} bytes. Shorten them.", HttpReader::kMaxHeadBytes)};
}

}  // namespace

std::optional<std::string> Headers::find(std::string_view name) const {
  for (const auto& field : fields_) {
    if (equals_ignoring_case(field.first, name)) return field.second;
  }
  return std::nullopt;
}

void Headers::add(std::string_view name, std::string_view value) {
  std::string& stored = fields_.emplace_back(name, value).second;
  std::ranges::replace_if(
      stored, [](char byte) { return byte == '\r' || byte == '\n' || byte == '\0'; }, ' ');
}

void Headers::set(std::string_view name, std::string_view value) {
  erase(name);
  add(name, value);
}

void Headers::erase(std::string_view name) {
  std::erase_if(fields_, [name](const auto& field) { return equals_ignoring_case(field.first, name); });
}

std::string_view HttpHead::path() const {
  return std::string_view(target).substr(0, target.find('?'));
}

std::string HttpHead::bearer(std::string_view field) const {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string value = headers.get(field);
  if (!equals_ignoring_case(value.substr(0, kScheme.size()), kScheme)) return "";
  return std::string(trim(std::string_view(value).substr(kScheme.size())));
}

std::string request_text(const HttpHead& head) {
  return fmt::format("{} {} HTTP/1.1\r\n{}", head.method, head.target, fields_text(head.headers));
}

std::string response_text(int status, const Headers& headers) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(status));
  return fmt::format("HTTP/1.1 {} {}\r\n{}", status, reason, fields_text(headers));
}

struct HttpReader::State {
  // Parses a step of what is buffered. False if that takes more bytes.
  bool parse_buffered() {
    if (buffer.size() == parsed) return false;
    boost::system::error_code problem;
    parsed += message->parse(std::string_view(buffer).substr(parsed), problem);
    if (problem == http::error::header_limit) throw head_too_large();
    if (problem == http::error::need_more) {
      if (buffer.size() - parsed > kMaxHeadBytes) throw head_too_large();  // an endless chunk header
      return false;
    }
    if (problem) throw invalid_request("This is not valid HTTP/1.1: " + problem.message() + ".");
    return true;
  }

  // False if the stream ended where a message could have begun.
  Task<bool> receive(Deadline deadline) {
    buffer = buffer.substr(std::exchange(parsed, 0));
    const std::string bytes = co_await socket.read(deadline);
    buffer += bytes;
    if (!bytes.empty()) co_return true;
    boost::system::error_code problem;
    message->parse_end_of_stream(problem);
    if (problem == http::error::end_of_stream) co_return false;
    if (problem) throw Error(ErrorCode::kIoError, "The connection closed in the middle of a message");
    co_return true;
  }

  Task<bool> read_head(Deadline deadline) {
    // Beast's own limit starts again with each piece that it parses.
    for (std::size_t head_bytes = 0; !message->head_is_read;) {
      const std::size_t before = parsed;
      const bool went_on = parse_buffered();
      head_bytes += parsed - before;
      if (head_bytes + (went_on ? 0 : buffer.size() - parsed) > kMaxHeadBytes) throw head_too_large();
      if (went_on) continue;
      const bool open = co_await receive(deadline);
      if (!open) co_return false;
    }
    co_return true;
  }

  Socket socket;
  std::string buffer;
  std::size_t parsed = 0;
  std::unique_ptr<Message> message;
};

HttpReader::HttpReader(Socket socket) : state_(new State{.socket = std::move(socket)}) {}
HttpReader::HttpReader(HttpReader&&) noexcept = default;
HttpReader::~HttpReader() = default;

Task<std::optional<HttpHead>> HttpReader::read_request(Deadline deadline) {
  state_->message = std::make_unique<ParsedMessage<true>>();
  bool begun = state_->buffer.size() > state_->parsed;
  try {
    if (!begun) begun = co_await state_->receive(deadline);
    if (begun) begun = co_await state_->read_head(after(kHeadLimit));
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kTimeout) throw;
    if (begun) throw Error(ErrorCode::kTimeout, "The headers came too slowly. Send them within 10 s.");
  }
  if (!begun) co_return std::nullopt;
  co_return std::move(state_->message->head);
}

Task<HttpHead> HttpReader::read_response(Deadline deadline) {
  state_->message = std::make_unique<ParsedMessage<false>>();
  const bool arrived = co_await state_->read_head(deadline);
  if (!arrived) throw Error(ErrorCode::kIoError, "The connection closed with no answer");
  co_return std::move(state_->message->head);
}

Task<std::string> HttpReader::read_body_part(Deadline deadline) {
  Message& message = *state_->message;
  while (!message.is_read) {
    if (state_->parse_buffered()) continue;
    if (!message.body.empty()) break;
    co_await state_->receive(deadline);
  }
  co_return std::exchange(message.body, std::string());
}

bool HttpReader::body_is_read() const {
  return state_->message->is_read;
}

std::string HttpReader::take_buffered() {
  return std::exchange(state_->buffer, {}).substr(std::exchange(state_->parsed, 0));
}

}  // namespace glovebox::net

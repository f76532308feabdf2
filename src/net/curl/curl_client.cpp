#include <fmt/format.h>

#include <array>

#include "curl_multi.hpp"
#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::net {
namespace {

// With this much unread, the transfer pauses.
constexpr std::size_t kMaxBufferedBytes = std::size_t{1024} * 1024;

class CurlStream final : public HttpStream {
 public:
  CurlStream(std::shared_ptr<CurlMulti> multi, HttpCall call)
      : multi_(std::move(multi)), call_(std::move(call)) {
    configure();
    multi_->add(easy_, [this](CURLcode result) {
      result_ = result;
      changed_.notify();
    });
  }
  CurlStream(const CurlStream&) = delete;
  CurlStream& operator=(const CurlStream&) = delete;

  ~CurlStream() override {
    if (read_on_) read_on_();
    multi_->remove(easy_);
    curl_easy_cleanup(easy_);
    curl_slist_free_all(header_list_);
    curl_slist_free_all(address_list_);
  }

  Task<> read_head() {
    while (!head_is_read_ && !result_) co_await wait();
    if (!head_is_read_) throw failure();
  }

  [[nodiscard]] const HttpHead& head() const override { return head_; }

  Task<std::string> read() override {
    if (buffer_.empty() && std::exchange(paused_, false)) curl_easy_pause(easy_, CURLPAUSE_CONT);
    if (buffer_.empty() && read_on_) std::exchange(read_on_, nullptr)();
    while (buffer_.empty() && !result_) co_await wait();
    if (buffer_.empty() && result_ != CURLE_OK) throw failure();
    co_return std::exchange(buffer_, std::string());
  }

 private:
  void configure() {
    for (const auto& [name, value] : call_.headers) {
      header_list_ = curl_slist_append(header_list_, fmt::format("{}: {}", name, value).c_str());
    }
    if (call_.aws_scope.empty()) {
      // Or curl waits a second on large bodies. It would also sign this header, which it does not send.
      header_list_ = curl_slist_append(header_list_, "Expect:");
    } else {
      curl_easy_setopt(easy_, CURLOPT_EXPECT_100_TIMEOUT_MS, 1L);
      curl_easy_setopt(easy_, CURLOPT_AWS_SIGV4, call_.aws_scope.c_str());
      curl_easy_setopt(easy_, CURLOPT_USERPWD, call_.aws_credentials.c_str());
    }
    curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, header_list_);
    curl_easy_setopt(easy_, CURLOPT_URL, call_.url.c_str());
    curl_easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    if (call_.read_body) {
      curl_easy_setopt(easy_, CURLOPT_UPLOAD, 1L);
      curl_easy_setopt(easy_, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(call_.streamed_bytes));
      curl_easy_setopt(easy_, CURLOPT_READFUNCTION, on_room);
      curl_easy_setopt(easy_, CURLOPT_READDATA, this);
    } else if (call_.method == "POST" || !call_.body.empty()) {
      curl_easy_setopt(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
      curl_easy_setopt(easy_, CURLOPT_POSTFIELDS, call_.body.data());
    }
    if (!call_.unix_socket.empty())
      curl_easy_setopt(easy_, CURLOPT_UNIX_SOCKET_PATH, call_.unix_socket.c_str());
    // A local connection costs nothing to make again, and an idle one would hold a descriptor.
    curl_easy_setopt(easy_, CURLOPT_FORBID_REUSE, call_.unix_socket.empty() ? 0L : 1L);
    curl_easy_setopt(easy_, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy_, CURLOPT_PROXY, call_.proxy.c_str());
    curl_easy_setopt(easy_, CURLOPT_NOPROXY, "");
    if (!call_.address.empty()) address_list_ = curl_slist_append(nullptr, ("::" + call_.address).c_str());
    curl_easy_setopt(easy_, CURLOPT_CONNECT_TO, address_list_);
    curl_easy_setopt(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (const auto colon = call_.proxy_credentials.find(':'); colon != std::string::npos) {
      curl_easy_setopt(easy_, CURLOPT_PROXYUSERNAME, call_.proxy_credentials.substr(0, colon).c_str());
      curl_easy_setopt(easy_, CURLOPT_PROXYPASSWORD, call_.proxy_credentials.substr(colon + 1).c_str());
    }
    if (!call_.ca_file.empty()) {
      curl_easy_setopt(easy_, CURLOPT_CAINFO, call_.ca_file.c_str());
      curl_easy_setopt(easy_, CURLOPT_CAPATH, call_.trusts_only_ca_file ? nullptr : "/etc/ssl/certs");
    }
    if (call_.needs_own_connection)
      curl_easy_setopt(easy_, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy_, CURLOPT_QUICK_EXIT, 1L);  // or an abandoned DNS look-up blocks the loop
    curl_easy_setopt(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy_, CURLOPT_CONNECTTIMEOUT, 15L);
    curl_easy_setopt(easy_, CURLOPT_USERAGENT, "glovebox/" GLOVEBOX_VERSION);
    curl_easy_setopt(easy_, CURLOPT_ERRORBUFFER, error_text_.data());
    curl_easy_setopt(easy_, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy_, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy_, CURLOPT_WRITEDATA, this);
  }

  static std::size_t on_header(char* bytes, std::size_t, std::size_t count, void* self) {
    auto& stream = *static_cast<CurlStream*>(self);
    const std::string_view line = trim(std::string_view(bytes, count));
    if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      stream.head_.headers.add(line.substr(0, colon), trim(line.substr(colon + 1)));
    } else if (line.empty()) {
      long status = 0;
      curl_easy_getinfo(stream.easy_, CURLINFO_RESPONSE_CODE, &status);
      stream.head_.status = static_cast<int>(status);
      stream.head_is_read_ = status >= 200;
      stream.changed_.notify();
    }
    return count;
  }

  static std::size_t on_room(char* room, std::size_t, std::size_t count, void* self) {
    auto& stream = *static_cast<CurlStream*>(self);
    stream.changed_.notify();
    try {
      const std::size_t given = stream.call_.read_body(count).copy(room, count);
      stream.sent_bytes_ += static_cast<std::int64_t>(given);
      return given == 0 && stream.sent_bytes_ < stream.call_.streamed_bytes ? CURL_READFUNC_ABORT : given;
    } catch (const Error&) {
      return CURL_READFUNC_ABORT;
    }
  }

  static std::size_t on_body(char* bytes, std::size_t, std::size_t count, void* self) {
    auto& stream = *static_cast<CurlStream*>(self);
    stream.paused_ = stream.buffer_.size() >= kMaxBufferedBytes;
    if (stream.paused_) return CURL_WRITEFUNC_PAUSE;
    stream.buffer_.append(bytes, count);
    // What comes before the next read() waits in the kernel, and then costs one wake-up. Other transfers
    // share the socket of HTTP/2.
    long version = 0;
    curl_easy_getinfo(stream.easy_, CURLINFO_HTTP_VERSION, &version);
    if (version == CURL_HTTP_VERSION_1_1 && !stream.read_on_) stream.read_on_ = stream.multi_->hold_reading();
    stream.changed_.notify();
    return count;
  }

  Task<> wait() {
    const bool changed = co_await changed_.wait(after(call_.idle_limit), call_.stop);
    if (call_.stop.stop_requested()) throw Error(ErrorCode::kIoError, "The request was abandoned");
    if (!changed)
      throw Error(ErrorCode::kTimeout, fmt::format("Nothing arrived for {} s", to_seconds(call_.idle_limit)));
  }

  [[nodiscard]] Error failure() const {
    const char* general = curl_easy_strerror(result_.value_or(CURLE_RECV_ERROR));
    return {ErrorCode::kIoError, error_text_[0] != '\0' ? error_text_.data() : general};
  }

  std::shared_ptr<CurlMulti> multi_;
  HttpCall call_;
  CURL* easy_ = curl_easy_init();
  curl_slist* header_list_ = nullptr;
  curl_slist* address_list_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  HttpHead head_;
  bool head_is_read_ = false;
  std::string buffer_;
  std::int64_t sent_bytes_ = 0;
  bool paused_ = false;
  std::function<void()> read_on_;
  std::optional<CURLcode> result_;
  Signal changed_;
};

class CurlClient final : public HttpClient {
 public:
  explicit CurlClient(const Executor& executor) : multi_(std::make_shared<CurlMulti>(executor)) {}

  Task<std::unique_ptr<HttpStream>> send(HttpCall call) override {
    auto stream = std::make_unique<CurlStream>(multi_, std::move(call));
    co_await stream->read_head();
    co_return stream;
  }

 private:
  std::shared_ptr<CurlMulti> multi_;
};

}  // namespace

std::unique_ptr<HttpClient> make_curl_client(const Executor& executor) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised != CURLE_OK) throw Error(ErrorCode::kIoError, curl_easy_strerror(initialised));
  return std::make_unique<CurlClient>(executor);
}

}  // namespace glovebox::net

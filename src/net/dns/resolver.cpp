#include "glovebox/net/resolver.hpp"

#include <ares.h>
#include <netdb.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <optional>

#include "glovebox/base/error.hpp"

namespace glovebox::net {
namespace asio = boost::asio;

namespace {

constexpr int kFirstRetryMs = 2000;
constexpr int kTriesPerServer = 3;

std::string address_text(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

// Browsers and libc read "0177.0.0.1" and "2130706433" as 127.0.0.1. c-ares does not, so libc reads numbers.
std::optional<std::string> numeric_address(const std::string& host) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return std::nullopt;
  const OnExit release([found] { ::freeaddrinfo(found); });
  return address_text(found->ai_addr, found->ai_addrlen);
}

// In libc's words, which operators know.
Error look_up_error(int status) {
  int cause = EAI_AGAIN;
  if (status == ARES_ENOTFOUND || status == ARES_EBADNAME) cause = EAI_NONAME;
  if (status == ARES_ENODATA || status == ARES_SUCCESS) cause = EAI_NODATA;
  return {status == ARES_ECANCELLED ? ErrorCode::kTimeout : ErrorCode::kIoError, ::gai_strerror(cause)};
}

// One look-up on a c-ares channel of its own. The channel's sockets are gathered in an epoll descriptor, so
// Asio never holds a descriptor that c-ares may close.
class LookUp {
 public:
  LookUp(const Executor& executor, DnsSettings settings, bool tries_bare_name_first) : sockets_(executor) {
    const int epoll = ::epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0) throw errno_error("Cannot look up a name");
    sockets_.assign(epoll);
    std::string resolv_conf = settings.resolv_conf;
    ares_options options{.timeout = kFirstRetryMs,
                         .tries = kTriesPerServer,
                         .ndots = 0,
                         .udp_port = settings.port,
                         .tcp_port = settings.port,
                         .sock_state_cb = watch_socket,
                         .sock_state_cb_data = this,
                         .resolvconf_path = resolv_conf.data()};
    const int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_UDP_PORT | ARES_OPT_TCP_PORT |
                      ARES_OPT_SOCK_STATE_CB | ARES_OPT_RESOLVCONF |
                      (tries_bare_name_first ? ARES_OPT_NDOTS : 0);
    if (const int status = ares_init_options(&channel_, &options, given); status != ARES_SUCCESS)
      throw look_up_error(status);
  }
  LookUp(const LookUp&) = delete;
  LookUp& operator=(const LookUp&) = delete;
  ~LookUp() { ares_destroy(channel_); }

  // Returns c-ares's status, which is ARES_ECANCELLED at the deadline.
  Task<int> run(std::string host, Deadline deadline) {
    const ares_addrinfo_hints hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(channel_, host.c_str(), nullptr, &hints, finish, this);
    Timer wake(sockets_.get_executor());
    while (!status_) {
      wake.set(std::min(deadline, next_retry()), [this] { sockets_.cancel(); });
      boost::system::error_code woken;
      co_await sockets_.async_wait(asio::posix::stream_descriptor::wait_read,
                                   asio::redirect_error(asio::use_awaitable, woken));
      process();
      if (Clock::now() >= deadline) ares_cancel(channel_);
    }
    co_return *status_;
  }

  [[nodiscard]] const std::vector<std::string>& addresses() const { return addresses_; }

 private:
  static void watch_socket(void* self, ares_socket_t socket, int reads, int writes) {
    const int epoll = static_cast<LookUp*>(self)->sockets_.native_handle();
    epoll_event wanted{.events = (reads != 0 ? EPOLLIN : 0U) | (writes != 0 ? EPOLLOUT : 0U),
                       .data = {.fd = socket}};
    ::epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nullptr);
    if (wanted.events != 0) ::epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &wanted);
  }

  static void finish(void* self, int status, int /*timeouts*/, ares_addrinfo* found) {
    LookUp& look_up = *static_cast<LookUp*>(self);
    look_up.status_ = status;
    if (found == nullptr) return;
    for (const ares_addrinfo_node* node = found->nodes; node != nullptr; node = node->ai_next) {
      const std::string text = address_text(node->ai_addr, node->ai_addrlen);
      if (std::ranges::count(look_up.addresses_, text) == 0) look_up.addresses_.push_back(text);
    }
    ares_freeaddrinfo(found);
  }

  [[nodiscard]] Deadline next_retry() const {
    timeval wait{};
    if (ares_timeout(channel_, nullptr, &wait) == nullptr) return kNever;
    return after(std::chrono::seconds(wait.tv_sec) + std::chrono::microseconds(wait.tv_usec));
  }

  // Serves one socket that is ready, if any is, and the retries that are due.
  void process() {
    epoll_event ready{};
    ::epoll_wait(sockets_.native_handle(), &ready, 1, 0);
    ares_process_fd(channel_, (ready.events & ~EPOLLOUT) != 0 ? ready.data.fd : ARES_SOCKET_BAD,
                    (ready.events & EPOLLOUT) != 0 ? ready.data.fd : ARES_SOCKET_BAD);
  }

  asio::posix::stream_descriptor sockets_;
  ares_channel channel_ = nullptr;
  std::optional<int> status_;
  std::vector<std::string> addresses_;
};

}  // namespace

Task<std::vector<std::string>> resolve(std::string host, Deadline deadline, DnsSettings settings) {
  if (const auto address = numeric_address(host)) co_return std::vector<std::string>(1, *address);
  const Executor executor = co_await asio::this_coro::executor;
  // c-ares gives up when a server fails for one search domain. Kubernetes puts its search domains before
  // the bare name, so one broken domain would hide every site: the second look-up starts with the bare name.
  for (bool is_second = false;; is_second = true) {
    LookUp look_up(executor, settings, is_second);
    const int status = co_await look_up.run(host, deadline);
    if (!look_up.addresses().empty()) co_return look_up.addresses();
    if (is_second || (status != ARES_ECONNREFUSED && status != ARES_ESERVFAIL)) throw look_up_error(status);
  }
}

}  // namespace glovebox::net

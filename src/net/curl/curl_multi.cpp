#include "curl_multi.hpp"

#include <fcntl.h>

#include <boost/asio/posix/stream_descriptor.hpp>

namespace glovebox::net {

// Watches a copy of curl's descriptor, so that curl and Asio each close their own.
struct CurlMulti::Watch {
  Watch(const Executor& executor, curl_socket_t watched) : socket(watched), copy(executor) {
    boost::system::error_code ignored;  // every wait then fails, which curl is told as an error
    copy.assign(::fcntl(watched, F_DUPFD_CLOEXEC, 0), ignored);
  }

  curl_socket_t socket;
  boost::asio::posix::stream_descriptor copy;
  int wanted = 0;
  int armed = 0;
  bool removed = false;
  bool is_held = false;
};

CurlMulti::CurlMulti(Executor executor)
    : executor_(std::move(executor)), multi_(curl_multi_init()), timer_(executor_) {
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

CurlMulti::~CurlMulti() {
  curl_multi_cleanup(multi_);
}

void CurlMulti::add(CURL* transfer, std::function<void(CURLcode)> on_done) {
  transfers_[transfer] = std::move(on_done);
  curl_multi_add_handle(multi_, transfer);
}

void CurlMulti::remove(CURL* transfer) {
  if (transfers_.erase(transfer) > 0) curl_multi_remove_handle(multi_, transfer);
}

std::function<void()> CurlMulti::hold_reading() {
  if (const auto watch = being_read_.lock()) watch->is_held = true;
  return [this, weak = being_read_] {
    const auto watch = weak.lock();
    if (watch && std::exchange(watch->is_held, false)) arm(watch, CURL_POLL_IN);
  };
}

int CurlMulti::on_socket(CURL*, curl_socket_t socket, int wanted, void* self, void*) {
  auto& multi = *static_cast<CurlMulti*>(self);
  auto& watch = multi.watches_[socket];
  if (wanted == CURL_POLL_REMOVE) {
    if (watch) watch->removed = true;
    multi.watches_.erase(socket);
    return 0;
  }
  if (!watch) watch = std::make_shared<Watch>(multi.executor_, socket);
  watch->wanted = wanted;
  multi.arm(watch, CURL_POLL_IN);
  multi.arm(watch, CURL_POLL_OUT);
  return 0;
}

int CurlMulti::on_timer(CURLM*, long delay_ms, void* self) {
  auto* multi = static_cast<CurlMulti*>(self);
  const Deadline deadline = delay_ms < 0 ? kNever : after(std::chrono::milliseconds(delay_ms));
  multi->timer_.set(deadline, [multi] { multi->act(CURL_SOCKET_TIMEOUT, 0); });
  return 0;
}

void CurlMulti::arm(const std::shared_ptr<Watch>& watch, int direction) {
  if (watch->removed || (watch->wanted & direction) == 0 || (watch->armed & direction) != 0) return;
  const bool reading = direction == CURL_POLL_IN;
  if (reading && watch->is_held) return;
  watch->armed |= direction;
  using Stream = boost::asio::posix::stream_descriptor;
  watch->copy.async_wait(
      reading ? Stream::wait_read : Stream::wait_write,
      [this, weak = std::weak_ptr(watch), direction, reading](boost::system::error_code problem) {
        const auto live = weak.lock();
        if (!live) return;
        live->armed &= ~direction;
        const int ready = reading ? CURL_CSELECT_IN : CURL_CSELECT_OUT;
        being_read_ = live;
        act(live->socket, problem ? CURL_CSELECT_ERR : ready);
        being_read_.reset();
        arm(live, direction);
      });
}

void CurlMulti::act(curl_socket_t socket, int ready) {
  int unused = 0;
  curl_multi_socket_action(multi_, socket, ready, &unused);
  while (const CURLMsg* message = curl_multi_info_read(multi_, &unused)) {
    if (message->msg != CURLMSG_DONE) continue;
    CURL* transfer = message->easy_handle;
    transfers_.at(transfer)(message->data.result);
    remove(transfer);
  }
}

}  // namespace glovebox::net

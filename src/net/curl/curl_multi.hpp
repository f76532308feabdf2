#pragma once

#include <curl/curl.h>

#include <functional>
#include <map>
#include <memory>

#include "glovebox/base/async.hpp"

namespace glovebox::net {

// Drives libcurl's multi interface from the event loop. A transfer's `on_done` is not called after remove().
class CurlMulti {
 public:
  explicit CurlMulti(Executor executor);
  CurlMulti(const CurlMulti&) = delete;
  CurlMulti& operator=(const CurlMulti&) = delete;
  ~CurlMulti();

  void add(CURL* transfer, std::function<void(CURLcode)> on_done);
  void remove(CURL* transfer);
  // For a transfer's callback: the socket that is being read is left alone until the result is called.
  std::function<void()> hold_reading();

 private:
  struct Watch;

  static int on_socket(CURL* transfer, curl_socket_t socket, int wanted, void* self, void* unused);
  static int on_timer(CURLM* multi, long delay_ms, void* self);
  void arm(const std::shared_ptr<Watch>& watch, int direction);
  void act(curl_socket_t socket, int ready);

  Executor executor_;
  CURLM* multi_;
  Timer timer_;
  std::weak_ptr<Watch> being_read_;
  std::map<curl_socket_t, std::shared_ptr<Watch>> watches_;
  std::map<CURL*, std::function<void(CURLcode)>> transfers_;
};

}  // namespace glovebox::net

#pragma once

#include "glovebox/common/net/socket.hpp"

#include <boost/asio/generic/stream_protocol.hpp>

namespace glovebox::net {

// One socket type for TCP and Unix streams, so that templates over it are compiled once.
using NativeSocket = boost::asio::generic::stream_protocol::socket;

struct Socket::State {
  explicit State(const Executor& executor) : native(executor) {}

  NativeSocket native;
  bool timed_out = false;
  bool reads_timed_out = false;
};

}  // namespace glovebox::net

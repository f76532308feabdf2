#include "glovebox/net/pipe.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "glovebox/base/error.hpp"

namespace glovebox::net {

struct Pipe::State {
  boost::asio::posix::stream_descriptor reader;
  Descriptor writer;
};

Pipe::Pipe(const Executor& executor) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error("Cannot make a pipe");
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  state_ = std::make_unique<State>(State{{executor, ends[0]}, Descriptor(ends[1])});
}

Pipe::~Pipe() = default;

Descriptor Pipe::take_writer() {
  return std::move(state_->writer);
}

Task<> Pipe::wait_until_readable() {
  return state_->reader.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                                   boost::asio::use_awaitable);
}

std::optional<std::string> Pipe::read_now() {
  const int reader = state_->reader.native_handle();
  int waiting = 0;
  ::ioctl(reader, FIONREAD, &waiting);
  std::string bytes(static_cast<std::size_t>(waiting) + 1, '\0');
  const ssize_t count = ::read(reader, bytes.data(), bytes.size());
  if (count == 0) return std::nullopt;
  bytes.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return bytes;
}

}  // namespace glovebox::net

#include "glovebox/net/resolver.hpp"

#include <boost/asio/ip/udp.hpp>
#include <map>

#include "glovebox/base/files.hpp"
#include "support.hpp"

namespace glovebox {
namespace {

namespace ip = boost::asio::ip;
using namespace std::string_literals;

// A name server on loopback, and a resolv.conf that names it. A name that it knows is at 127.0.1.N.
class FakeNameServer {
 public:
  explicit FakeNameServer(const Executor& executor)
      : socket_(executor, ip::udp::endpoint(ip::address_v4::loopback(), 0)) {
    write_private_file(resolv_conf_, "nameserver 127.0.0.1\nsearch one.test two.test\noptions ndots:5\n");
    receive();
  }

  Task<std::vector<std::string>> resolve(std::string host, Deadline deadline = kNever) {
    return net::resolve(std::move(host), deadline, {resolv_conf_.c_str(), socket_.local_endpoint().port()});
  }

  std::vector<std::string> asked;

 private:
  void receive() {
    socket_.async_receive_from(boost::asio::buffer(query_), client_, [this](auto problem, std::size_t) {
      if (problem) return;
      answer();
      receive();
    });
  }

  void answer() {
    constexpr char kServerFailure = 2;
    constexpr char kNoSuchName = 3;
    const std::map<std::string, char> known = {{"site.test.", 1}, {"service.two.test.", 2}, {"far.test.", 3}};
    std::string name;
    std::size_t at = 12;
    for (; query_[at] != 0; at += query_[at] + 1) name += query_.substr(at + 1, query_[at]) + ".";
    asked.push_back(name);
    if (name.starts_with("silent.")) return;
    std::string reply = query_.substr(0, at + 5);
    reply[2] = '\x81';
    reply[3] = known.contains(name) ? '\0' : kNoSuchName;
    if (name == "far.test.one.test.") reply[3] = kServerFailure;
    if (const bool wants_ipv4 = query_[at + 2] == 1; wants_ipv4 && known.contains(name)) {
      reply[7] = 1;
      reply += "\xC0\x0C\0\1\0\1\0\0\0\1\0\4\x7F\0\1"s + known.at(name);
    }
    socket_.send_to(boost::asio::buffer(reply), client_);
  }

  ScratchFolder scratch_;
  std::filesystem::path resolv_conf_ = scratch_.path() / "resolv.conf";
  ip::udp::socket socket_;
  ip::udp::endpoint client_;
  std::string query_ = std::string(512, '\0');
};

Task<> wait_for_silent_name(FakeNameServer& server, int& ended) {
  co_await error_of_task(server.resolve("silent.test"));
  ++ended;
}

}  // namespace

ASYNC_TEST(Resolver, FollowsTheSearchListAndThenTheBareName) {
  FakeNameServer server(executor);
  const auto service = co_await server.resolve("service");
  const auto site = co_await server.resolve("site.test");
  const std::string absent = co_await error_of_task(server.resolve("absent.test"));
  EXPECT_THAT(service, ElementsAre("127.0.1.2"));
  EXPECT_THAT(site, ElementsAre("127.0.1.1"));
  EXPECT_EQ(absent, "io_error: Name or service not known");
}

ASYNC_TEST(Resolver, ABrokenSearchDomainDoesNotHideASite) {
  FakeNameServer server(executor);
  const auto site = co_await server.resolve("far.test");
  EXPECT_THAT(site, ElementsAre("127.0.1.3"));
  EXPECT_THAT(server.asked, testing::Contains("far.test.one.test."));
}

ASYNC_TEST(Resolver, LocalhostAndEverySpellingOfAnAddressNeedNoServer) {
  FakeNameServer server(executor);
  for (const char* host : {"localhost", "127.0.0.1", "127.1", "0177.0.0.1", "0x7f.1", "2130706433"}) {
    const auto addresses = co_await server.resolve(host);
    EXPECT_THAT(addresses, testing::Contains("127.0.0.1")) << host;
  }
  EXPECT_THAT(server.asked, IsEmpty());
}

ASYNC_TEST(Resolver, ASilentServerIsGivenUpAtTheDeadline) {
  FakeNameServer server(executor);
  const std::string error = co_await error_of_task(server.resolve("silent.test", after(seconds(0.01))));
  EXPECT_EQ(error, "timeout: Temporary failure in name resolution");
}

ASYNC_TEST(Resolver, LookUpsThatGetNoAnswerHoldUpNoOtherWork) {
  constexpr std::size_t kLookUps = 40;  // five times the threads for blocking work
  FakeNameServer server(executor);
  int ended = 0;
  for (std::size_t count = 0; count < kLookUps; ++count) spawn(executor, wait_for_silent_name(server, ended));
  const std::function<bool()> all_have_asked = [&] { return server.asked.size() >= 2 * kLookUps; };
  co_await run_until(all_have_asked);
  const std::function<void()> nothing = [] {};
  co_await run_blocking(nothing);
  const auto site = co_await server.resolve("site.test");
  EXPECT_THAT(site, ElementsAre("127.0.1.1"));
  EXPECT_EQ(ended, 0);
}

}  // namespace glovebox

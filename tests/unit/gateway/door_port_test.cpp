#include "glovebox/gateway/sandbox/door_port.hpp"

#include "glovebox/net/http_client.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

Task<> begin_endless_answer(net::HttpExchange& exchange) {
  co_await exchange.begin_stream(200, net::Headers());
  co_await exchange.write_stream("served");
  co_await wait_for_stop(exchange.watch_for_hang_up());
}

class PortRig {
 public:
  explicit PortRig(const Executor& executor)
      : listener_(net::Listener::tcp(executor, {.host = "127.0.0.1"})) {}

  Task<net::Socket> connect(const net::TlsPin& pin) const {
    const HostPort server{"127.0.0.1", listener_.port()};
    const net::Socket socket = co_await net::connect_tcp(server, kNever);
    co_await pin.secure(socket, kNever);
    co_return socket;
  }

  Task<std::unique_ptr<net::HttpStream>> send(const char* path, const char* secret) {
    net::HttpCall call{.method = "POST", .url = std::string("http://door") + path};
    call.headers.add("Authorization", std::string("Bearer ") + secret);
    return client_->send(std::move(call));
  }

  Task<int> status_of(const char* path, const char* secret) {
    const auto response = co_await send(path, secret);
    co_return response->head().status;
  }

  void remove_entry() { place_.reset(); }

 private:
  net::Listener listener_;
  DoorPort port_{listener_, 1000};
  net::TlsPin pin_{port_.fingerprint()};
  std::unique_ptr<OnExit> place_ = port_.add({"the-claim", "the-token", "PEM", begin_endless_answer});
  std::unique_ptr<net::HttpClient> client_ = net::make_local_client([this] { return connect(pin_); });
};

}  // namespace

ASYNC_TEST(DoorPort, AClaimIsTradedOnceAndOpensNothingElse) {
  PortRig rig(executor);
  const int claim_as_token = co_await rig.status_of("/control", "the-claim");
  const int token_as_claim = co_await rig.status_of("/claim", "the-token");
  const auto first = co_await rig.send("/claim", "the-claim");
  const std::string granted = co_await first->read_all(1000);
  const int second = co_await rig.status_of("/claim", "the-claim");
  const int with_token = co_await rig.status_of("/control", "the-token");
  const int with_nothing = co_await rig.status_of("/healthz", "");
  EXPECT_EQ(parse_json(granted), parse_json(R"({"token":"the-token","certificates":"PEM"})"));
  EXPECT_EQ(with_token, 200);
  EXPECT_THAT((std::vector{claim_as_token, token_as_claim, second, with_nothing}), testing::Each(403));
}

ASYNC_TEST(DoorPort, ADoorThatGoesTakesItsConnectionsAndSecrets) {
  PortRig rig(executor);
  const auto open = co_await rig.send("/control", "the-token");
  rig.remove_entry();
  const std::string error = co_await error_of_task(open->read_all(1000));
  const int with_token = co_await rig.status_of("/control", "the-token");
  const int with_claim = co_await rig.status_of("/claim", "the-claim");
  EXPECT_THAT(error, StartsWith("io_error"));
  EXPECT_EQ(with_token, 403);
  EXPECT_EQ(with_claim, 403);
}

ASYNC_TEST(DoorPort, OneSandboxCannotTakeAllConnections) {
  PortRig rig(executor);
  std::vector<std::unique_ptr<net::HttpStream>> open;
  while (open.empty() || open.back()->head().status == 200) {
    auto response = co_await rig.send("/control", "the-token");
    open.push_back(std::move(response));
  }
  EXPECT_EQ(open.size(), 301);
}

ASYNC_TEST(DoorPort, AnAgentRefusesAnotherCertificate) {
  const PortRig rig(executor);
  const net::TlsPin other(net::TlsIdentity::make_up().fingerprint());
  const std::string error = co_await error_of_task(rig.connect(other));
  EXPECT_THAT(error, HasSubstr("another certificate"));
}

}  // namespace glovebox::gateway

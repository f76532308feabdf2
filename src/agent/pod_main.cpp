// glovebox-pod-agent, whose door is a TLS port. It is a program of its own, so that other sandboxes do not
// pay for OpenSSL.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cstdlib>

#include "agent/door/door_client.hpp"
#include "glovebox/net/tls.hpp"
#include "glovebox/protocol/door.hpp"
#include "program.hpp"

namespace glovebox::agent {
namespace {

// A network plugin may apply the policy only some time after a Pod has started.
constexpr auto kPolicyLag = std::chrono::seconds(15);
constexpr auto kPauseBetweenTries = std::chrono::milliseconds(100);
// A port that is silent for so long counts as blocked. The probe outwaits two lost packets.
constexpr auto kSandboxPatience = std::chrono::milliseconds(200);
constexpr auto kProbePatience = std::chrono::milliseconds(3500);
constexpr auto kConnectLimit = std::chrono::seconds(20);

Task<bool> can_reach(HostPort server, Duration patience) {
  try {
    co_await net::connect_tcp(server, after(patience));
  } catch (const Error&) {
    co_return false;
  }
  co_return true;
}

// Whether the port becomes reachable, or blocked, before the policy must be in force.
Task<bool> comes_to_be(bool reachable, HostPort server, Duration patience) {
  const Deadline deadline = after(kPolicyLag);
  for (bool is_first = true; Clock::now() < deadline; is_first = false) {
    bool was_reached = co_await can_reach(server, patience);
    // So that one lost packet among many tries does not pass for a policy.
    if (!was_reached && !is_first) was_reached = co_await can_reach(server, kSandboxPatience);
    if (was_reached == reachable) co_return true;
    co_await sleep_for(kPauseBetweenTries);
  }
  co_return false;
}

Task<> require_door(HostPort address) {
  const bool has_door = co_await comes_to_be(true, address, std::chrono::seconds(1));
  if (has_door) co_return;
  throw Error(ErrorCode::kIoError,
              fmt::format("The door at {} cannot be reached. Check [kubernetes] door_host, and "
                          "that the NetworkPolicy allows it.",
                          address.text()));
}

// A blocked port proves nothing while all ports are blocked. Until a policy is in force, some plugins block
// all and some allow all, so the door is tried both before and after.
Task<> check_network(HostPort door_address, Duration patience) {
  co_await require_door(door_address);
  const std::string forbidden = variable(door::pod::kForbiddenVariable);
  if (forbidden.empty()) co_return;
  const HostPort forbidden_address = parse_host_port(forbidden, 0);
  const bool is_blocked = co_await comes_to_be(false, forbidden_address, patience);
  if (!is_blocked) {
    spdlog::error("This Pod can reach {}, which the NetworkPolicy should block.", forbidden);
    std::_Exit(door::pod::kReachedForbiddenStatus);
  }
  co_await require_door(door_address);
}

Task<net::Socket> connect_securely(HostPort server, std::shared_ptr<const net::TlsPin> pin) {
  const Deadline deadline = after(kConnectLimit);
  const net::Socket socket = co_await net::connect_tcp(server, deadline);
  co_await pin->secure(socket, deadline);
  co_return socket;
}

Task<DoorAddress> claim_door() {
  const std::string given = variable(door::pod::kDoorVariable);
  if (given.empty())
    throw invalid_request("glovebox-pod-agent runs in a Pod, which `glovebox serve` starts.");
  const HostPort server = parse_host_port(given, 0);
  if (variable(door::kKindVariable) == door::pod::kProbeKind) {
    co_await check_network(server, kProbePatience);
    std::_Exit(EXIT_SUCCESS);
  }
  co_await check_network(server, kSandboxPatience);

  const auto pin = std::make_shared<const net::TlsPin>(variable(door::pod::kFingerprintVariable));
  DoorAddress address;
  address.connect = [server, pin] { return connect_securely(server, pin); };
  address.token = variable(door::pod::kClaimVariable);
  DoorClient claimant(address);
  const Json granted = co_await claimant.ask("POST", std::string(door::pod::kClaimPath), "");
  address.token = string_member(granted, "token");
  address.certificates = string_member(granted, "certificates");
  co_return address;
}

}  // namespace
}  // namespace glovebox::agent

int main(int argc, char** argv) {
  return glovebox::agent::run_program(argc, argv, glovebox::agent::claim_door);
}

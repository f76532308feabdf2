#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

inline constexpr std::string_view kDemoHost = "demo.glovebox.internal";

// How a caller and its session narrow the config's lists. It can never widen them.
struct EgressPolicy {
  std::optional<std::vector<std::string>> key_domains;
  std::optional<std::vector<std::string>> session_domains;
  bool private_network = false;
  std::string proxy;  // the [proxies.NAME] that its connections take, if any

  bool operator==(const EgressPolicy&) const = default;
};

// Where one session may connect. A refusal is a sentence that names the setting which would allow it.
class EgressRules {
 public:
  EgressRules(const EgressConfig& config, const EgressPolicy& policy);

  // Before the name is looked up, as a look-up can itself carry data out.
  [[nodiscard]] std::optional<std::string> refuse_name(const HostPort& server) const;
  [[nodiscard]] std::optional<std::string> refuse_address(const HostPort& server,
                                                          const IpAddress& address) const;
  // For a name that only the company's proxy can look up. It counts as private if it looks local.
  [[nodiscard]] std::optional<std::string> refuse_unresolved(const HostPort& server) const;

 private:
  using Test = std::function<bool(const HostList&)>;
  [[nodiscard]] std::optional<std::string> refuse_by_caller(const HostPort& server,
                                                            const Test& is_listed) const;
  [[nodiscard]] std::optional<std::string> refuse(const HostPort& server, bool is_public,
                                                  const Test& is_listed) const;

  const EgressConfig& config_;
  std::optional<HostList> key_domains_;
  std::optional<HostList> session_domains_;
  bool private_network_;
};

}  // namespace glovebox::gateway

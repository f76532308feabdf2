#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

inline constexpr std::string_view kDemoHost = "demo.glovebox.internal";

// Where one session may connect. A refusal is a sentence that names the setting which would allow it.
class EgressRules {
 public:
  EgressRules(const EgressConfig& config, std::optional<HostList> allowed_domains)
      : config_(config), allowed_domains_(std::move(allowed_domains)) {}

  // Before the name is looked up, as a look-up can itself carry data out.
  [[nodiscard]] std::optional<std::string> refuse_name(const HostPort& server) const;
  [[nodiscard]] std::optional<std::string> refuse_address(const HostPort& server,
                                                          const IpAddress& address) const;

 private:
  const EgressConfig& config_;
  std::optional<HostList> allowed_domains_;
};

}  // namespace glovebox::gateway

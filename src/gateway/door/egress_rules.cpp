#include "glovebox/gateway/door/egress_rules.hpp"

#include <fmt/format.h>

namespace glovebox::gateway {
namespace {

std::string outside_session(const HostPort& server) {
  return fmt::format("{} is blocked: it is not in this session's allowed_domains.", server.text());
}

std::string outside_allow(const HostPort& server) {
  return fmt::format(
      "{} is blocked: add it to [egress] allow in the gateway's config, or to allow_private if it is "
      "a private server.",
      server.text());
}

}  // namespace

std::optional<std::string> EgressRules::refuse_name(const HostPort& server) const {
  if (allowed_domains_ && !allowed_domains_->may_match(server)) return outside_session(server);
  if (!config_.allow.may_match(server) && !config_.allow_private.may_match(server))
    return outside_allow(server);
  return std::nullopt;
}

std::optional<std::string> EgressRules::refuse_address(const HostPort& server,
                                                       const IpAddress& address) const {
  if (allowed_domains_ && !allowed_domains_->matches(server, address)) return outside_session(server);
  if (address.is_public()) {
    if (!config_.allow.matches(server, address)) return outside_allow(server);
  } else if (!config_.allow_private.matches(server, address)) {
    return fmt::format(
        "{0} is blocked: it is a private, loopback or link-local address. To allow it, add \"{0}\" to "
        "[egress] allow_private in the gateway's config.",
        server.text());
  }
  return std::nullopt;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/egress/egress_rules.hpp"

#include <fmt/format.h>

namespace glovebox::gateway {
namespace {

std::string outside_allow(const HostPort& server) {
  return fmt::format(
      "{} is blocked: add it to [egress] allow in the gateway's config, or to allow_private if it is "
      "a private server.",
      server.text());
}

}  // namespace

EgressRules::EgressRules(const EgressConfig& config, const EgressPolicy& policy)
    : config_(config), private_network_(policy.private_network) {
  if (policy.key_domains) key_domains_.emplace(*policy.key_domains);
  if (policy.session_domains) session_domains_.emplace(*policy.session_domains);
}

std::optional<std::string> EgressRules::refuse_name(const HostPort& server) const {
  const Test may_match = [&server](const HostList& list) { return list.may_match(server); };
  if (auto refusal = refuse_by_caller(server, may_match)) return refusal;
  if (!may_match(config_.allow) && !may_match(config_.allow_private)) return outside_allow(server);
  return std::nullopt;
}

std::optional<std::string> EgressRules::refuse_address(const HostPort& server,
                                                       const IpAddress& address) const {
  return refuse(server, address.is_public(),
                [&](const HostList& list) { return list.matches(server, address); });
}

std::optional<std::string> EgressRules::refuse_unresolved(const HostPort& server) const {
  // A last label that starts with a digit is some spelling of an address.
  const char last_label = server.host[server.host.rfind('.') + 1];
  const bool is_public = !is_local(server) && (last_label < '0' || last_label > '9');
  return refuse(server, is_public, [&](const HostList& list) { return list.matches(server); });
}

std::optional<std::string> EgressRules::refuse_by_caller(const HostPort& server,
                                                         const Test& is_listed) const {
  if (key_domains_ && !is_listed(*key_domains_))
    return fmt::format("{} is blocked: it is not in the key's allowed_domains.", server.text());
  if (session_domains_ && !is_listed(*session_domains_))
    return fmt::format("{} is blocked: it is not in this session's allowed_domains.", server.text());
  return std::nullopt;
}

std::optional<std::string> EgressRules::refuse(const HostPort& server, bool is_public,
                                               const Test& is_listed) const {
  if (auto refusal = refuse_by_caller(server, is_listed)) return refusal;
  if (is_public) return is_listed(config_.allow) ? std::nullopt : std::optional(outside_allow(server));
  if (!is_listed(config_.allow_private)) {
    return fmt::format(
        "{0} is blocked: it is a private, loopback or link-local address. To allow it, add \"{0}\" to "
        "[egress] allow_private in the gateway's config.",
        server.text());
  }
  if (!private_network_)
    return fmt::format("{} is blocked: it is a private address, which needs the private_network grant.",
                       server.text());
  return std::nullopt;
}

}  // namespace glovebox::gateway

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {

// The realm of a WWW-Authenticate header that asks for a user name and a password, which may be empty.
// Nothing for other schemes, such as Bearer. Chromium joins repeated headers with line breaks.
inline std::optional<std::string> realm_of_challenge(std::string_view header) {
  constexpr std::string_view kRealm = "realm=";
  for (const std::string_view line : split(header, '\n')) {
    const std::string_view challenge = trim(line);
    const std::string lower = to_lower(challenge);
    const std::string scheme = lower.substr(0, lower.find(' '));
    if (scheme != "basic" && scheme != "digest" && scheme != "ntlm") continue;
    const std::size_t at = lower.find(kRealm);
    if (at == std::string::npos) return "";
    const std::string_view value = challenge.substr(at + kRealm.size());
    if (!value.starts_with('"')) return std::string(value.substr(0, value.find(',')));
    return std::string(value.substr(1, value.find('"', 1) - 1));
  }
  return std::nullopt;
}

}  // namespace glovebox::agent

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace glovebox {

// An address as a person types it, made into an http or https URL. With no scheme it gets https, or http
// where the host is local or has a port other than 443.
// Throws invalid_request for other schemes and for text that is no address.
std::string normalize_url(std::string_view typed);

// A server's name or IP address, and its port. parse_host_port normalises the host, so that case, brackets
// and a trailing dot cannot make one server look like two.
struct HostPort {
  std::string host;  // lower case, with no brackets and no trailing dot
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;
  bool operator==(const HostPort&) const = default;
};

// An IP address, a single label, *.localhost, *.local or *.internal.
bool is_local(const HostPort& server);

// "host", "host:80", "::1" or "[::1]:80". Throws invalid_request.
HostPort parse_host_port(std::string_view text, std::uint16_t default_port);

// An absolute URL without its credentials and fragment. The scheme is in lower case.
struct UrlParts {
  std::string scheme;
  HostPort server;
  std::string target;  // the path and the query, byte for byte
};

// Splits an absolute http, https, ws or wss URL. Throws invalid_request.
UrlParts split_url(std::string_view url);

// Escapes all but letters, digits and "-._~". Decoding throws invalid_request for a broken escape.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace glovebox

#include "glovebox/base/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <cctype>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

// Browsers follow the WHATWG URL rules, which allow paths and queries that RFC 3986 parsers refuse.
// So only the scheme and the server are read here, and the rest passes through untouched.
namespace glovebox {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool is_host_character(unsigned char byte) {
  return std::isalnum(byte) != 0 || byte >= 0x80 || byte == '-' || byte == '.' || byte == '_';
}

// "mailto:a" and "http://a" have one; "localhost:3000" has a port instead.
bool has_scheme(std::string_view text) {
  const auto colon = text.find_first_of(":/?#[");
  if (colon == kNowhere || text[colon] != ':') return false;
  const std::string_view rest = text.substr(colon + 1);
  return !parse_count(rest.substr(0, rest.find_first_of("/?#")));
}

}  // namespace

std::string HostPort::text() const {
  return host.find(':') == kNowhere ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

bool is_local(const HostPort& server) {
  const std::string& host = server.host;
  const bool is_address = host.find_first_not_of("0123456789.") == kNowhere;
  return is_address || host.find('.') == kNowhere || host.ends_with(".localhost") ||
         host.ends_with(".local") || host.ends_with(".internal");
}

HostPort parse_host_port(std::string_view text, std::uint16_t default_port) {
  const auto malformed = [text] {
    return invalid_request(quote(text) + " is not a host. Write it like example.com or 127.0.0.1:8080.");
  };
  std::string_view host = text;
  HostPort server{.port = default_port};
  const auto colon = text.rfind(':');
  if (colon != kNowhere && colon > 0 && (text.find(':') == colon || text[colon - 1] == ']')) {
    const auto port = parse_count(text.substr(colon + 1));
    if (!port || *port > 65535) throw malformed();
    server.port = static_cast<std::uint16_t>(*port);
    host = text.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.ends_with('.')) host.remove_suffix(1);
  server.host = to_lower(host);
  const bool well_formed = host.find(':') == kNowhere
                               ? std::ranges::all_of(host, is_host_character)
                               : server.host.find_first_not_of("0123456789abcdef:.") == kNowhere;
  if (host.empty() || host.ends_with('.') || host.size() > 255 || !well_formed) throw malformed();
  return server;
}

UrlParts split_url(std::string_view url) {
  const auto scheme_end = url.find("://");
  UrlParts parts{.scheme = to_lower(url.substr(0, scheme_end))};
  const bool secure = parts.scheme == "https" || parts.scheme == "wss";
  if (scheme_end == kNowhere || !(secure || parts.scheme == "http" || parts.scheme == "ws")) {
    throw invalid_request(quote(url) + " is not an http or https URL.");
  }
  url.remove_prefix(scheme_end + 3);
  std::string_view authority = url.substr(0, url.find_first_of("/?#\\"));
  url.remove_prefix(authority.size());
  authority.remove_prefix(authority.rfind('@') + 1);
  parts.server = parse_host_port(authority, secure ? 443 : 80);
  parts.target = std::string(url.starts_with('/') ? "" : "/").append(url.substr(0, url.find('#')));
  return parts;
}

std::string percent_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string percent_decode(std::string_view text) {
  const auto checked = boost::urls::make_pct_string_view(text);
  if (!checked) throw invalid_request(quote(text) + " has a broken % escape. Write a % sign as %25.");
  return checked->decode();
}

std::string normalize_url(std::string_view typed) {
  std::string_view text = trim(typed);
  if (has_scheme(text)) {
    const std::string scheme = split_url(text).scheme;
    if (!scheme.starts_with("http")) throw invalid_request(quote(text) + " is not an http or https URL.");
    return scheme + std::string(text.substr(scheme.size()));
  }
  if (text.starts_with("//")) text.remove_prefix(2);
  const std::string plain = "http://" + std::string(text);
  const std::string secure = "https://" + std::string(text);
  const HostPort server = split_url(secure).server;
  const bool says_443 = split_url(plain).server.port == 443;
  return says_443 || (server.port == 443 && !is_local(server)) ? secure : plain;
}

}  // namespace glovebox

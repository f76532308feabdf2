#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"

namespace glovebox::net {

// Where name servers and the search list are found. The file is read again for each look-up.
struct DnsSettings {
  const char* resolv_conf = "/etc/resolv.conf";
  std::uint16_t port = 53;
};

// The host's addresses as text, best first and each once, from /etc/hosts or DNS. An address in any of its
// spellings, such as "127.1", is not looked up. It runs on the loop, so a silent name server holds no thread.
// Throws timeout at the deadline, and io_error for any other failure.
Task<std::vector<std::string>> resolve(std::string host, Deadline deadline, DnsSettings settings = {});

}  // namespace glovebox::net

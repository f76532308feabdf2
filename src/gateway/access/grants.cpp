#include "glovebox/gateway/access/grants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 12> kGrantNames = {
    "intent",          "sandbox", "tab",   "evaluate", "shell",  "files",
    "private_network", "tokens",  "admin", "metrics",  "script", "cdp"};

}  // namespace

std::string to_string(Grant grant) {
  return std::string(kGrantNames.at(static_cast<std::size_t>(grant)));
}

Grants::Grants(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(kGrantNames, name);
    if (found == kGrantNames.end())
      throw invalid_request(
          fmt::format("{} is not a grant. The grants are: {}.", quote(name), fmt::join(kGrantNames, ", ")));
    bits_ |= bit_of(static_cast<Grant>(found - kGrantNames.begin()));
  }
}

Grants Grants::all() {
  return Grants(std::vector<std::string>(kGrantNames.begin(), kGrantNames.end()));
}

Grants Grants::without(Grant grant) const {
  Grants rest = *this;
  rest.bits_ &= ~bit_of(grant);
  return rest;
}

Grants Grants::within(Grants bound) const {
  Grants rest = *this;
  rest.bits_ &= bound.bits_;
  return rest;
}

std::vector<std::string> Grants::names() const {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < kGrantNames.size(); ++index) {
    if (has(static_cast<Grant>(index))) names.emplace_back(kGrantNames.at(index));
  }
  return names;
}

}  // namespace glovebox::gateway

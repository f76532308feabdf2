#include "glovebox/gateway/session/page_secrets.hpp"

#include <algorithm>
#include <cctype>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/net/host_list.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxSecretNameBytes = 64;
constexpr std::size_t kFewestValueBytes = 3;  // a shorter one would be masked all over a page
constexpr std::size_t kMostValueBytes = 4096;
constexpr std::size_t kMaxSecretDomains = 100;

bool is_secret_name(const std::string& name) {
  const auto is_allowed = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-';
  };
  return !name.empty() && name.size() <= kMaxSecretNameBytes && std::ranges::all_of(name, is_allowed);
}

PageSecret parse_secret(const Fields& fields) {
  PageSecret secret{fields.string("value").value_or(""), fields.string("totp").value_or(""),
                    fields.strings("domains").value_or(std::vector<std::string>())};
  if (secret.value.empty() == secret.totp.empty())
    throw fields.error("value", "or else \"totp\" is required, but not both.");
  if (!secret.totp.empty()) {
    fields.blame("totp", [&secret] { parse_totp_seed(secret.totp); });
  } else if (trim(secret.value).size() < kFewestValueBytes || secret.value.size() > kMostValueBytes) {
    throw fields.error("value", "must be 3 to 4096 bytes long.");
  }
  const auto is_any_host = [](const std::string& entry) { return trim(entry).starts_with('*'); };
  if (secret.domains.empty() || secret.domains.size() > kMaxSecretDomains ||
      std::ranges::any_of(secret.domains, is_any_host))
    throw fields.error(
        "domains", "must name the 1 to 100 sites on which the secret may be typed, like [\"example.com\"].");
  fields.blame("domains", [&secret] { std::ignore = HostList(secret.domains); });
  return secret;
}

}  // namespace

PageSecrets PageSecrets::parse(const Json& field) {
  if (!field.is_object() || field.size() > kMaxSecrets) {
    throw invalid_request(
        R"("secrets" must be an object of up to 32 like {"PASSWORD": {"value": "…", "domains": ["example.com"]}}.)");
  }
  PageSecrets secrets;
  for (const auto& [name, secret] : field.items()) {
    if (!is_secret_name(name))
      throw invalid_request(R"(A name in "secrets" must be 1 to 64 letters, digits, "_" and "-".)");
    secrets.current_[name] = parse_secret(Fields(secret, {"value", "totp", "domains"}, "secrets." + name));
  }
  return secrets;
}

PageSecrets PageSecrets::from_stored(const Json& stored) {
  PageSecrets secrets;
  for (const auto& [name, secret] : member(stored, "current").items()) {
    secrets.current_[name] = {string_member(secret, "value"), string_member(secret, "totp"),
                              member(secret, "domains").get<std::vector<std::string>>(),
                              member(secret, "is_answer") == true};
  }
  for (const Json& pair : member(stored, "retired")) secrets.retired_.emplace_back(pair.at(0), pair.at(1));
  return secrets;
}

PageSecrets PageSecrets::replaced_by(const PageSecrets& next) const {
  PageSecrets merged = next;
  merged.retired_ = retired_;
  for (const auto& [name, secret] : current_) {
    const auto kept = next.current_.find(name);
    const std::pair retired(name, secret.value);
    const bool is_gone = kept == next.current_.end() || kept->second.value != secret.value;
    if (is_gone && !secret.value.empty() && std::ranges::count(retired_, retired) == 0)
      merged.retired_.push_back(retired);
  }
  while (merged.retired_.size() > kMaxRetired) merged.retired_.erase(merged.retired_.begin());
  return merged;
}

void PageSecrets::require_room_for_answer(const std::string& name, const std::string& host) const {
  if (!is_secret_name(name))
    throw invalid_request(R"("secret" must be 1 to 64 letters, digits, "_" and "-".)");
  if (host.empty() || host.find('*') != std::string::npos)
    throw invalid_request("A secret is for one site. Open the page that needs it, and then ask.");
  std::ignore = HostList({host});
  const auto held = current_.find(name);
  if (held != current_.end() && !held->second.is_answer)
    throw invalid_request("The session has a secret of that name. Use it, or ask under another name.");
  if (held == current_.end() && current_.size() >= kMaxSecrets)
    throw invalid_request(
        "The session has 32 secrets, and takes no more. Ask under the name of an earlier answer.");
}

PageSecrets PageSecrets::with_answer(const std::string& name, const std::string& value,
                                     const std::string& host) const {
  if (trim(value).size() < kFewestValueBytes || value.size() > kMostValueBytes)
    throw invalid_request(R"("answer" is a secret, and must be 3 to 4096 bytes long.)");
  PageSecrets answer;
  answer.current_[name] = {.value = value, .domains = {host}, .is_answer = true};
  return with_answers_of(answer);
}

PageSecrets PageSecrets::with_answers_of(const PageSecrets& later) const {
  PageSecrets next = *this;
  for (const auto& [name, secret] : later.current_) {
    if (secret.is_answer) next.current_[name] = secret;
  }
  return replaced_by(next);
}

bool PageSecrets::has_answers() const {
  return std::ranges::any_of(current_, [](const auto& entry) { return entry.second.is_answer; });
}

bool PageSecrets::are_for_localhost() const {
  const auto is_loopback = [](const std::string& entry) {
    if (entry.find('/') != std::string::npos)
      return IpRange::parse(trim(entry))
          .value_or(IpRange())
          .contains(IpAddress::parse("127.0.0.1").value_or(IpAddress()));
    const std::string host = parse_host_port(trim(entry), 0).host;
    return means_localhost(host) || host == "::1";
  };
  return std::ranges::any_of(
      current_, [&](const auto& entry) { return std::ranges::any_of(entry.second.domains, is_loopback); });
}

std::vector<std::string> PageSecrets::names() const {
  std::vector<std::string> names;
  names.reserve(current_.size());
  for (const auto& entry : current_) names.push_back(entry.first);
  return names;
}

SecretMask PageSecrets::mask() const {
  SecretMask mask;
  for (const auto& [name, secret] : current_)
    mask.add(name, secret.totp.empty() ? secret.value : secret.totp);
  for (const auto& [name, value] : retired_) mask.add(name, value);
  return mask;
}

std::optional<std::string> PageSecrets::one_time_code(const std::string& name, std::int64_t unix_ms) const {
  const auto found = current_.find(name);
  if (found == current_.end() || found->second.totp.empty()) return std::nullopt;
  return totp_code(parse_totp_seed(found->second.totp), unix_ms);
}

Json PageSecrets::to_stored() const {
  Json stored = {{"current", Json::object()}, {"retired", Json::array()}};
  for (const auto& [name, secret] : current_)
    stored["current"][name] = {{"value", secret.value},
                               {"totp", secret.totp},
                               {"domains", secret.domains},
                               {"is_answer", secret.is_answer}};
  for (const auto& [name, value] : retired_) stored["retired"].push_back(Json::array({name, value}));
  return stored;
}

door::to_agent::Secrets PageSecrets::for_agent() const {
  door::to_agent::Secrets secrets;
  for (const auto& [name, secret] : current_)
    secrets.current[name] = {secret.value, !secret.totp.empty(), secret.domains};
  for (const auto& [name, value] : retired_) secrets.retired.push_back({name, value});
  return secrets;
}

}  // namespace glovebox::gateway

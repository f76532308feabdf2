#include "agent/session/session_guard.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/net/host_list.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

constexpr const char* kTypedName = "typed";

}  // namespace

void SessionGuard::apply(const door::to_agent::Rules& rules) {
  confirm_ = rules.confirm;
  risky_names_ = rules.risky_names;
  scripts_have_web_ = rules.scripts_have_web;
  const door::to_agent::Secrets secrets = rules.secrets.value_or(door::to_agent::Secrets());
  if (rules.secrets.has_value() == has_secrets_ && secrets.current == secrets_) return;
  has_secrets_ = rules.secrets.has_value();
  secrets_ = secrets.current;
  ++secrets_version_;
  typable_ = {};
  for (const auto& [name, secret] : secrets_) {
    mask_.add(name, secret.value);
    typable_.add(name, secret.value);
  }
  for (const std::vector<std::string>& retired : secrets.retired) mask_.add(retired.at(0), retired.at(1));
}

void SessionGuard::keep_secret(const std::vector<TypedText::Run>& typed) {
  constexpr std::size_t kShortest = 4;
  if (!typed.empty()) ++secrets_version_;
  for (const TypedText::Run& run : typed) {
    if (trim(run.text).size() < kShortest) continue;
    mask_.add(kTypedName, run.text);
    typed_mask_.add(kTypedName, run.text);
    typed_.push_back({std::string(trim(run.text)), run.origin});
  }
}

std::string SessionGuard::describe_secrets() const {
  if (secrets_.empty()) return "";
  std::string text =
      "To type a secret, write its placeholder as the value. You never see what it stands for.\n";
  for (const auto& [name, secret] : secrets_) {
    text += fmt::format("{{{{{}}}}}: {}for {}\n", name, secret.totp ? "a one-time code, " : "",
                        fmt::join(secret.domains, ", "));
  }
  return text;
}

Task<> SessionGuard::require_approval(std::string summary) {
  summary = mask_.in_text(summary);
  const Deadline asked = Clock::now();
  const Verdict verdict = co_await approver_(summary);
  time_waited_ += Clock::now() - asked;
  if (verdict == Verdict::kApproved) co_return;
  std::string cause = "the turn ended before anyone approved it";
  if (verdict == Verdict::kDenied) cause = "the user declined it";
  if (verdict == Verdict::kExpired) cause = "nobody approved it in time";
  throw Error(ErrorCode::kRefused,
              fmt::format("Not done: {}.\nThe request was: {}\nDo not try another way to do the same.", cause,
                          summary));
}

std::vector<SecretMask::Secret> SessionGuard::secrets_for(const std::string& origin) const {
  std::vector<SecretMask::Secret> secrets = typable_.secrets();
  std::erase_if(secrets, [&](const SecretMask::Secret& secret) { return !is_for(secret.name, origin); });
  for (const TypedText::Run& run : typed_) {
    if (run.origin == origin) secrets.push_back({kTypedName, run.text});
  }
  std::ranges::stable_sort(secrets, std::greater(), [](const auto& secret) { return secret.value.size(); });
  return secrets;
}

Task<std::string> SessionGuard::fill_in(std::string text, std::string origin) {
  constexpr std::string_view kNameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  for (auto at = text.find("{{"); at != std::string::npos; at = text.find("{{", at + 1)) {
    const std::size_t end = std::min(text.find_first_not_of(kNameBytes, at + 2), text.size());
    if (end == at + 2 || text.compare(end, 2, "}}") != 0) continue;
    const std::string value = co_await value_of(text.substr(at + 2, end - at - 2), origin);
    text.replace(at, end + 2 - at, value);
    at += value.size() - 1;
  }
  co_return text;
}

void SessionGuard::mask_base64_of(const std::string& text) {
  const std::vector<SecretMask::Secret> secrets = typable_.secrets();
  const auto held = std::ranges::find_if(secrets, [&text](const SecretMask::Secret& secret) {
    return text.find(secret.value) != std::string::npos;
  });
  if (held == secrets.end()) return;
  std::string encoded = to_base64(text);
  std::erase(encoded, '=');
  mask_.add(held->name, encoded);
  typable_.add(held->name, encoded);
  ++secrets_version_;
}

bool SessionGuard::is_for(const std::string& name, const std::string& origin) const {
  try {
    return HostList(secrets_.at(name).domains).matches(split_url(origin).server);
  } catch (const Error&) {  // a frame of no site
    return false;
  }
}

Task<std::string> SessionGuard::value_of(std::string name, std::string origin) {
  if (!secrets_.contains(name))
    throw Error(ErrorCode::kRefused, fmt::format("Nothing was typed: there is no secret {}.\n{}", quote(name),
                                                 describe_secrets()));
  if (!is_for(name, origin)) {
    throw Error(ErrorCode::kRefused,
                fmt::format("Nothing was typed: the secret {} is only for {}, and this field is on {}.", name,
                            fmt::join(secrets_.at(name).domains, ", "), quote(origin)));
  }
  if (!secrets_.at(name).totp) co_return secrets_.at(name).value;
  const Json answer = co_await door_.ask("GET", std::string(door::kCodesPath) + name, "");
  const std::string code = string_member(answer, "code");
  mask_.add(name, code);
  typable_.add(name, code);
  ++secrets_version_;
  co_return code;
}

}  // namespace glovebox::agent

#include "agent/browser/bot_check.hpp"

#include <fmt/format.h>

#include <array>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// Some makers put their header on every response, and then only the status tells a check from a page.
struct ChallengeHeader {
  std::string_view maker;
  std::string_view name;
  std::string_view value;  // empty for any
  int status = 0;          // 0 for any
};

constexpr std::array<ChallengeHeader, 7> kChallengeHeaders = {{
    {"Cloudflare", "cf-mitigated", "challenge", 0},
    {"AWS WAF", "x-amzn-waf-action", "captcha", 0},
    {"AWS WAF", "x-amzn-waf-action", "challenge", 0},
    {"Vercel", "x-vercel-mitigated", "challenge", 0},
    {"DataDome", "x-dd-b", "", 403},
    {"DataDome", "x-dd-b", "", 401},
    {"Kasada", "x-kpsdk-ct", "", 429},
}};

}  // namespace

std::optional<BotCheck> bot_check_in_response(int status, const Json& headers) {
  for (const auto& header : headers.items()) {
    for (const ChallengeHeader& sign : kChallengeHeaders) {
      if (!equals_ignoring_case(header.key(), sign.name) || (sign.status != 0 && sign.status != status))
        continue;
      if (sign.value.empty() || equals_ignoring_case(string_member(headers, header.key()), sign.value))
        return BotCheck{std::string(sign.maker)};
    }
  }
  return std::nullopt;
}

std::string bot_check_advice(const BotCheck& check, bool is_headless) {
  if (!check.is_whole_page) {
    return fmt::format(
        "This page has a bot check ({}). Do not try to solve it. If the task needs it, a person can take "
        "over the "
        "browser and pass it.\n",
        check.maker);
  }
  return fmt::format(
      "This page is a bot check ({}), in place of the site. Do not try to solve it. Some end by themselves "
      "within "
      "seconds. Otherwise a person can take over the browser and pass it.{}\n",
      check.maker, is_headless ? R"( A new session with "display": "full" may be let in.)" : "");
}

}  // namespace glovebox::agent

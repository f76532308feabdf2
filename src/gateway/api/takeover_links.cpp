#include "glovebox/gateway/api/takeover_links.hpp"

#include <fmt/format.h>

#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/open_call.hpp"

namespace glovebox::gateway {

std::string TakeoverLinks::token_for(const std::string& question_id) const {
  return session_of_question(question_id) + "." + to_hex(sealer_.digest("takeover " + question_id));
}

// The token is in the fragment, which a browser sends to no server and no log.
Json TakeoverLinks::with_link(Json question, const Call& call) const {
  if (member(question, "takeover") != true || !call.caller.grants.has(Grant::kSandbox)) return question;
  std::string origin;
  if (server_.public_url.empty()) {
    origin = fmt::format("{}://{}", server_.tls_certificate.empty() ? "http" : "https",
                         call.exchange.request().headers.get("Host"));
  }
  question["takeover_url"] =
      origin + server_.link_to("/") + "#takeover=" + token_for(string_member(question, "question_id"));
  return question;
}

}  // namespace glovebox::gateway

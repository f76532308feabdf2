#include "glovebox/gateway/access/tickets.hpp"

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {

std::string seal_ticket(const Caller& caller, const std::string& session_id, std::int64_t expires_ms,
                        const Sealer& sealer) {
  Json content = to_stored(caller);
  content.update({{"secret_hash", caller.secret_hash},
                  {"token_expires_ms", caller.token_expires_ms},
                  {"expires_ms", expires_ms}});
  return percent_encode(to_base64(sealer.seal(to_text(content), "ticket " + session_id)));
}

std::optional<Caller> open_ticket(const std::string& ticket, const std::string& session_id,
                                  const Sealer& sealer, const KeyRing& keys) {
  const auto opened = sealer.open(from_base64(ticket), "ticket " + session_id);
  if (!opened) return std::nullopt;
  const Json content = parse_own_json(*opened);
  Caller caller = caller_from_stored(content);
  caller.key = keys.find(string_member(content, "key_id"));
  if (!caller.key || now_ms() >= integer_member(content, "expires_ms"))
    throw Error(ErrorCode::kUnauthenticated,
                "The address has expired, or its key was revoked. Ask for a new one.");
  caller.secret_hash = string_member(content, "secret_hash");
  caller.token_expires_ms = integer_member(content, "token_expires_ms");
  caller.token_generation = caller.key->token_generation;
  caller.require_valid();
  return caller;
}

}  // namespace glovebox::gateway

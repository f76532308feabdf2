#pragma once

#include <string>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {

class Call;

// Links to one session's live view, for whoever is to answer one question there. A token is derived from the
// question's id and the storage key, so none is stored, and it is worth nothing once the question has ended.
class TakeoverLinks {
 public:
  TakeoverLinks(const ServerConfig& server, const Sealer& sealer) : server_(server), sealer_(sealer) {}

  // The data of a `question` event, with the link if it asks for a takeover that the caller could make.
  [[nodiscard]] Json with_link(Json question, const Call& call) const;

  [[nodiscard]] static bool is_token(std::string_view credential) { return credential.starts_with("ses_"); }
  [[nodiscard]] std::string token_for(const std::string& question_id) const;

 private:
  const ServerConfig& server_;
  const Sealer& sealer_;
};

}  // namespace glovebox::gateway

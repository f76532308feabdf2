#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "glovebox/gateway/models/model_request.hpp"
#include "glovebox/net/http.hpp"

// Engines speak only the Messages API. A dialect translates between that and one API of the providers.
namespace glovebox::gateway {

// What a model's server has been found not to take, by names that only its dialect reads.
using Quirks = std::set<std::string>;

// One try at a model call. It borrows its members, so a dialect must not keep it.
struct ModelCall {
  const ModelRequest& request;
  std::int64_t max_tokens;            // what the budget allows, which may be less than the request's own
  const net::Headers& agent_headers;  // untrusted, and they hold the door's token
  const Quirks& quirks;
  std::string cache_key;  // the same for calls that share a prefix
};

// A POST in the provider's API. It holds no key yet.
struct ProviderRequest {
  std::string path;  // after the provider's url
  net::Headers headers;
  std::string body;
};

// A provider's answer with a status other than 200. The key has been taken out of its body.
struct ProviderError {
  int status = 0;
  std::string body;
};

// Turns one reply, split anywhere, into the Messages API's events. A reply that is cut short gets no
// message_stop.
class ReplyTranslator {
 public:
  virtual ~ReplyTranslator() = default;

  // The events that these bytes add. Throws an Error if it cannot go on.
  virtual std::string feed(std::string_view bytes) = 0;
  // The last events, at the end of the body.
  virtual std::string finish() = 0;
};

// One API. A dialect has no state and does no I/O, so any thread may use it.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Asks for a streamed reply of at most `call.max_tokens`.
  [[nodiscard]] virtual ProviderRequest request(const ModelCall& call) const = 0;
  [[nodiscard]] virtual std::unique_ptr<ReplyTranslator> stream(const ModelCall& call) const = 0;
  // The error as the Messages API would have given it.
  [[nodiscard]] virtual ProviderError error(ProviderError given) const = 0;
  // The quirk that the error shows, if any. The call is sent again for each that is new.
  [[nodiscard]] virtual std::optional<std::string> quirk_in(const ProviderError& /*given*/,
                                                            const ModelCall& /*call*/) const {
    return std::nullopt;
  }

  virtual void add_key(net::Headers& headers, const std::string& key) const = 0;
  // Whether servers of this API often need no key, even on another machine.
  [[nodiscard]] virtual bool is_key_optional() const = 0;
};

// The values of [providers.NAME] api.
std::vector<std::string_view> dialect_names();
// Throws invalid_config for any other name.
const Dialect& dialect_named(std::string_view name);

}  // namespace glovebox::gateway

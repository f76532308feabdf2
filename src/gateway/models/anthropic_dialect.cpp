#include "glovebox/gateway/models/dialect.hpp"

namespace glovebox::gateway {
namespace {

class UnchangedReply final : public ReplyTranslator {
 public:
  std::string feed(std::string_view bytes) override { return std::string(bytes); }
  std::string finish() override { return ""; }
};

// The Messages API, which the engines speak themselves.
class AnthropicDialect final : public Dialect {
 public:
  [[nodiscard]] ProviderRequest request(const ModelCall& call) const override {
    ProviderRequest request{.path = "/v1/messages", .body = call.request.body_with(call.max_tokens)};
    for (const char* name : {"anthropic-version", "anthropic-beta"}) {
      if (const auto value = call.agent_headers.find(name)) request.headers.add(name, *value);
    }
    return request;
  }

  [[nodiscard]] std::unique_ptr<ReplyTranslator> stream(const ModelCall& /*call*/) const override {
    return std::make_unique<UnchangedReply>();
  }

  [[nodiscard]] ProviderError error(ProviderError given) const override { return given; }

  void add_key(net::Headers& headers, const std::string& key) const override {
    headers.add("x-api-key", key);
  }

  [[nodiscard]] bool is_key_optional() const override { return false; }
};

}  // namespace

const Dialect& anthropic_dialect() {
  static const AnthropicDialect dialect;
  return dialect;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/models/dialect.hpp"

namespace glovebox::gateway {
namespace {

constexpr const char* kAnthropicPath = "/v1/messages";

class UnchangedReply final : public ReplyTranslator {
 public:
  std::string feed(std::string_view bytes) override { return std::string(bytes); }
  std::string finish() override { return ""; }
};

ProviderProbe anthropic_probe(std::string path, const Json& body) {
  ProviderRequest request{.path = std::move(path), .body = to_text(body)};
  request.headers.add("anthropic-version", "2023-06-01");
  return {.request = std::move(request), .checks_key_and_model = true};
}

// The Messages API, which the engines speak themselves.
class AnthropicDialect final : public Dialect {
 public:
  [[nodiscard]] ProviderRequest request(const ModelCall& call) const override {
    ProviderRequest request{.path = kAnthropicPath, .body = call.request.body_with(call.max_tokens)};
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

  // Counting tokens is free.
  [[nodiscard]] std::vector<ProviderProbe> probes(const std::string& model) const override {
    Json body = {{"model", model}, {"messages", Json::array({{{"role", "user"}, {"content", "Hi"}}})}};
    ProviderProbe count = anthropic_probe(std::string(kAnthropicPath) + "/count_tokens", body);
    body["max_tokens"] = 1;
    return {std::move(count), anthropic_probe(kAnthropicPath, body)};
  }
};

}  // namespace

const Dialect& anthropic_dialect() {
  static const AnthropicDialect dialect;
  return dialect;
}

}  // namespace glovebox::gateway

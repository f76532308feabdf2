#include "glovebox/gateway/models/model_check.hpp"

#include <fmt/format.h>

#include <boost/asio/this_coro.hpp>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "glovebox/protocol/provider_error.hpp"

namespace glovebox::gateway {
namespace {

// Room for a model that thinks first.
constexpr int kCheckTokens = 2000;
constexpr int kCheckSeconds = 120;

constexpr std::string_view kCheckRequest = R"({
  "stream": true,
  "system": "This is a test of the connection. Be brief.",
  "tools": [{
    "name": "read_sign",
    "description": "Gives the word on a sign.",
    "input_schema": {"type": "object", "properties": {"side": {"type": "string", "enum": ["front", "back"]}}}
  }],
  "messages": [{"role": "user", "content": [
    {"type": "text", "text": "Call read_sign for the front, and then answer with the word that it gives."}]}]
})";

// Stands in for a session, and holds the conversation.
class Trial final : public ModelSession, public std::enable_shared_from_this<Trial> {
 public:
  Trial(ModelProxy& proxy, const Config& config, const ModelName& model, Caller caller)
      : proxy_(proxy), config_(config), grant_{.models = {model}, .caller = std::move(caller)} {
    request_["model"] = model.text();
    request_["max_tokens"] = std::min(kCheckTokens, config.max_tokens_of(model));
    if (!config.model.effort.empty()) request_["output_config"]["effort"] = config.model.effort;
  }

  [[nodiscard]] const std::string& session_id() const override { return id_; }
  std::optional<ModelGrant> grant_model_call() override { return grant_; }
  [[nodiscard]] bool goes_on(const std::string& /*turn_id*/) const override { return false; }
  void add_usage(const std::string& /*turn_id*/, const ModelName& /*model*/, const Usage& usage) override {
    usage_ += usage;
  }
  void stop_at_limit(const std::string& /*turn_id*/, const Error& /*limit*/) override {}

  [[nodiscard]] const Usage& usage() const { return usage_; }

  // Throws an Error with the cause and the cure.
  Task<> run(std::stop_token stop) {
    const ModelReply first = co_await ask("first", stop);
    if (!first.has_calls()) {
      throw Error(
          ErrorCode::kModelRejected,
          fmt::format("It answered {} and did not call the tool. Choose a model that can call tools, and "
                      "turn tool calling on in its server.",
                      quote(text_in(first.content), 100)));
    }
    Json results = Json::array();
    for (const Json& call : blocks_of_type(first.content, "tool_use"))
      results.push_back(
          {{"type", "tool_result"}, {"tool_use_id", member(call, "id")}, {"content", "Welcome"}});
    request_["messages"].push_back({{"role", "assistant"}, {"content", without_blank_text(first.content)}});
    request_["messages"].push_back({{"role", "user"}, {"content", std::move(results)}});
    co_await ask("second", stop);
  }

 private:
  Task<ModelReply> ask(std::string which, std::stop_token stop) {
    net::Headers headers;
    headers.add("anthropic-version", kAnthropicVersion);
    ModelRequest request(to_text(request_), grant_.models, config_);
    const auto call = co_await proxy_.begin(shared_from_this(), grant_, std::move(request), headers, stop);
    const auto failure = [&](int status, const Json& error) {
      const Diagnosis diagnosis = diagnose(status, error);
      return Error(diagnosis.code,
                   fmt::format("The {} call got {}: {}. {}", which, status,
                               describe_provider_error(error, call->request_id()), diagnosis.cure));
    };
    if (const net::HttpResponse* refusal = call->refusal())
      throw failure(refusal->status, error_in_body(refusal->body));
    ModelStream stream;
    for (;;) {
      const std::string lines = co_await call->read();
      if (lines.empty()) break;
      stream.feed(lines);
    }
    if (!stream.error().is_null()) throw failure(status_of_error(stream.error()), stream.error());
    if (!stream.is_whole()) {
      throw Error(
          ErrorCode::kModelRejected,
          fmt::format(
              "The {} call got no whole reply in the form of this api. Check the provider's api and url.",
              which));
    }
    const ModelReply& reply = stream.reply();
    if (!reply.is_finished() || reply.is_empty()) {
      throw Error(
          ErrorCode::kModelRejected,
          fmt::format("The {} reply was no answer, and stopped with {}. Try again, or choose another model.",
                      which, quote(reply.stop_reason)));
    }
    co_return reply;
  }

  ModelProxy& proxy_;
  const Config& config_;
  ModelGrant grant_;
  std::string id_ = new_id("check");
  Json request_ = parse_own_json(kCheckRequest);
  Usage usage_;
};

std::string describe_spend(const Usage& usage, bool has_price) {
  if (usage.tokens() == 0) return "Nothing was spent.";
  return fmt::format("It spent {} tokens{}.", usage.tokens(),
                     has_price ? fmt::format(", or ${:.5f}", usage.cost_usd) : ", at an unknown price");
}

}  // namespace

Task<std::vector<ModelFinding>> ModelCheck::run(Caller caller, std::stop_token stop) {
  std::vector<ModelFinding> findings;
  const std::vector<ModelName> models = config_.usual_models();
  for (const ModelName& model : models) {
    ModelFinding finding = co_await try_model(model, caller, stop);
    findings.push_back(std::move(finding));
  }
  co_return findings;
}

Task<ModelFinding> ModelCheck::try_model(ModelName model, Caller caller, std::stop_token stop) {
  ModelFinding finding{model};
  if (!providers_.is_usable(model.provider)) {
    finding.verdict = ModelFinding::Verdict::kUntried;
    finding.message = fmt::format("The provider {} has no key, so only direct intents can use it. {}",
                                  model.provider, how_to_set_key(model.provider));
    co_return finding;
  }
  std::stop_source given_up;
  const std::stop_callback at_stop(stop, [&given_up] { given_up.request_stop(); });
  const Executor executor = co_await boost::asio::this_coro::executor;
  Timer limit(executor);
  limit.set(after(seconds(kCheckSeconds)), [&given_up] { given_up.request_stop(); });
  std::shared_ptr<Trial> trial = std::make_shared<Trial>(proxy_, config_, model, caller);
  try {
    std::ignore = caller.model(model.text(), config_);
    co_await trial->run(given_up.get_token());
    finding.verdict = ModelFinding::Verdict::kWorks;
    finding.message = "It called a tool, and took its result.";
  } catch (const Error& problem) {
    finding.message =
        given_up.stop_requested()
            ? fmt::format("It gave no answer in {} s. Check the provider's url and [network].", kCheckSeconds)
            : problem.message();
    if (problem.code() == ErrorCode::kModelUnauthorized && mentions(finding.message, {"the key is refused"}))
      finding.message += " " + how_to_set_key(model.provider);
  }
  finding.usage = trial->usage();
  finding.message += " " + describe_spend(finding.usage, config_.tariff_of(model) != nullptr);
  co_return finding;
}

}  // namespace glovebox::gateway

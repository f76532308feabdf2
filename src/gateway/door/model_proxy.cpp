#include "glovebox/gateway/door/model_proxy.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxRequestBytes = std::size_t{32} * 1000 * 1000;
constexpr std::size_t kMaxReplyBytes = std::size_t{64} * 1024 * 1024;
constexpr std::size_t kMaxProviderErrorBytes = std::size_t{256} * 1024;
constexpr std::size_t kVetOffThreadBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxUnpricedModels = 100;

Error refused(const std::string& what) {
  return {"not_granted", "The gateway does not pass on " + what + "."};
}

// An image or a document that the provider would download. A tool's input is only data.
bool has_remote_source(const Json& value) {
  if (!value.is_structured() || member(value, "type") == "tool_use") return false;
  const Json& kind = member(member(value, "source"), "type");
  return kind == "url" || kind == "file" || std::any_of(value.begin(), value.end(), has_remote_source);
}

// A provider that echoes the key in an error must not get it into a sandbox or a log.
Task<> relay_error(net::HttpExchange& exchange, net::HttpStream& reply, std::string key) {
  net::HttpResponse response{.status = reply.head().status};
  for (const char* name : {"retry-after", "retry-after-ms", "x-should-retry"}) {
    if (const auto value = reply.head().headers.find(name)) response.headers.add(name, *value);
  }
  try {
    const std::string body = co_await reply.read_all(kMaxProviderErrorBytes);
    response.body = replace_all(body, key, "[key]");
  } catch (const Error& problem) {
    response.body = problem.message();
  }
  co_await exchange.respond(std::move(response));
}

// Passes on whole lines only, so that the key is found even if it is split, and an event can be added.
Task<> relay_stream(net::HttpExchange& exchange, net::HttpStream& reply, std::string key,
                    const std::function<void(std::string_view)>& meter) {
  net::Headers headers;
  headers.add("Content-Type", "text/event-stream");
  co_await exchange.begin_stream(200, std::move(headers));
  std::string held;
  for (std::size_t total = 0; total <= kMaxReplyBytes;) {
    try {
      const std::string bytes = co_await reply.read();
      if (bytes.empty()) break;
      meter(bytes);
      total += bytes.size();
      held += bytes;
    } catch (const Error& problem) {
      const Json error = {{"type", problem.code() == "timeout" ? "timeout_error" : "api_error"},
                          {"message", problem.message()}};
      held = fmt::format("\nevent: error\ndata: {}\n\n", to_text({{"type", "error"}, {"error", error}}));
      total = kMaxReplyBytes + 1;
    }
    const std::size_t whole = held.find_last_of("\r\n") + 1;
    const std::string lines = replace_all(std::string_view(held).substr(0, whole), key, "[key]");
    held.erase(0, whole);
    co_await exchange.write_stream(lines);
  }
  co_await exchange.end_stream();
}

}  // namespace

std::string vet_model_request(std::string_view body, const std::string& model, int max_tokens) {
  const Json request = parse_json(body, door::kMaxMessageDepth);
  if (member(request, "model") != model) throw refused("a request for a model other than the session's");
  if (member(request, "stream") != true) throw refused("a request that is not streamed");
  const std::int64_t asked = integer_member(request, "max_tokens");
  if (asked < 1 || asked > max_tokens) throw refused("a max_tokens outside [model] max_tokens");
  constexpr std::array<std::string_view, 10> kKnown = {
      "model", "max_tokens",  "stream",   "system",        "messages",
      "tools", "tool_choice", "thinking", "output_config", "cache_control"};
  for (const auto& field : request.items()) {
    if (std::ranges::count(kKnown, field.key()) == 0) throw refused("the field " + quote(field.key()));
  }
  for (const Json& tool : member(request, "tools")) {
    if (tool.contains("type") && tool["type"] != "custom") throw refused("tools that the provider runs");
  }
  if (has_remote_source(request)) throw refused("content that the provider would fetch");
  // Written out again, so that the provider cannot read a repeated key another way.
  return to_text(request);
}

ModelProxy::ModelProxy(net::HttpClient& http, const Config& config,
                       std::map<std::string, std::string> provider_keys)
    : http_(http), config_(config), keys_(std::move(provider_keys)) {}

Task<> ModelProxy::serve(net::HttpExchange& exchange, std::shared_ptr<DoorTenant> tenant) {
  const std::optional<ModelGrant> granted = tenant->grant_model_call();
  if (!granted || !has_key(granted->model.provider))
    throw refused("a model call outside a turn, or past its steps");
  const ModelGrant& grant = *granted;

  net::HttpCall call = call_for(exchange.request(), grant.model.provider);
  try {
    call.body = co_await exchange.read_body(kMaxRequestBytes);
  } catch (const Error& problem) {
    if (problem.code() != "too_large") throw;
    throw Error("context_full",
                "The session's history is too large for a model request. Start a new session.");
  }
  const std::function<void()> vet = [&] {
    call.body = vet_model_request(call.body, grant.model.name, config_.model.max_tokens);
  };
  if (call.body.size() < kVetOffThreadBytes) {
    vet();
  } else {
    co_await run_blocking(vet);
  }
  call.stop = exchange.watch_for_hang_up();

  std::unique_ptr<net::HttpStream> reply;
  try {
    reply = co_await http_.send(std::move(call));
  } catch (const Error& cause) {
    throw Error("model_unavailable",
                fmt::format("The provider {} did not answer: {}. Check its url, or try again later.",
                            grant.model.provider, cause.what()));
  }
  const int status = reply->head().status;
  spdlog::log(status == 200 ? spdlog::level::debug : spdlog::level::warn,
              "model call session_id={} turn_id={} status={}", tenant->session().session_id, grant.turn_id,
              status);
  const std::string& key = keys_.at(grant.model.provider);
  if (status != 200) {
    co_await relay_error(exchange, *reply, key);
    co_return;
  }
  UsageMeter usage(price_of(grant.model.name));
  const std::function<void(std::string_view)> meter = [&](std::string_view bytes) {
    if (const Usage added = usage.feed(bytes); added != Usage()) tenant->add_usage(grant.turn_id, added);
  };
  co_await relay_stream(exchange, *reply, key, meter);
}

net::HttpCall ModelProxy::call_for(const net::HttpHead& request, const std::string& provider) const {
  net::HttpCall call{.method = "POST",
                     .url = config_.providers.at(provider).url + std::string(door::kMessagesPath),
                     .idle_limit = seconds(config_.model.stall_s)};
  call.headers.add("Content-Type", "application/json");
  call.headers.add("x-api-key", keys_.at(provider));
  for (const char* name : {"anthropic-version", "anthropic-beta"}) {
    if (const auto value = request.headers.find(name)) call.headers.add(name, *value);
  }
  return call;
}

Price ModelProxy::price_of(const std::string& model) {
  if (const auto found = config_.prices.find(model); found != config_.prices.end()) return found->second;
  if (unpriced_.size() < kMaxUnpricedModels && unpriced_.insert(model).second) {
    spdlog::warn("the model {0} has no price, so its cost_usd is 0. Add [prices.{0}] to the config.",
                 quote(model));
  }
  return {};
}

}  // namespace glovebox::gateway

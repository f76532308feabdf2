#include "glovebox/gateway/models/model_proxy.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/models/usage.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxRequestBytes = std::size_t{32} * 1000 * 1000;
constexpr std::size_t kMaxReplyBytes = std::size_t{64} * 1024 * 1024;
constexpr std::size_t kMaxProviderErrorBytes = std::size_t{256} * 1024;
constexpr std::size_t kVetOffThreadBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxModelsRemembered = 100;

Task<> run_by_size(std::size_t bytes, std::function<void()> work) {
  if (bytes < kVetOffThreadBytes) {
    work();
  } else {
    co_await run_blocking(work);
  }
}

Task<ModelRequest> read_request(net::HttpExchange& exchange, const ModelGrant& grant, const Config& config) {
  std::string body;
  try {
    body = co_await exchange.read_body(kMaxRequestBytes);
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kTooLarge) throw;
    throw Error(ErrorCode::kContextFull, "The history is too large for a model request.");
  }
  std::unique_ptr<ModelRequest> request;
  const std::function<void()> vet = [&] {
    request = std::make_unique<ModelRequest>(body, grant.models, config);
  };
  co_await run_by_size(body.size(), vet);
  co_return std::move(*request);
}

// A provider that echoes the key in an error must not get it into a sandbox or a log.
Task<net::HttpResponse> read_refusal(net::HttpStream& reply, std::string key) {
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
  co_return response;
}

// Passes on whole lines only, so that the key is found even if it is split, and an event can be added.
Task<> relay_stream(net::HttpExchange& exchange, net::HttpStream& reply,
                    std::optional<OpenAiStream>& translator, std::string key,
                    const std::function<void(std::string_view)>& meter) {
  net::Headers headers;
  headers.add("Content-Type", "text/event-stream");
  co_await exchange.begin_stream(200, std::move(headers));
  std::string held;
  for (std::size_t total = 0; total <= kMaxReplyBytes;) {
    try {
      std::string bytes = co_await reply.read();
      total += bytes.empty() ? kMaxReplyBytes + 1 : bytes.size();
      if (translator) bytes = bytes.empty() ? translator->finish() : translator->feed(bytes);
      meter(bytes);
      held += bytes;
    } catch (const Error& problem) {
      const Json error = {{"type", problem.code() == ErrorCode::kTimeout ? "timeout_error" : "api_error"},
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

void count_usage(const std::string& model, const Usage& usage) {
  for (const auto& [type, tokens] : {std::pair{"input", usage.input_tokens},
                                     {"output", usage.output_tokens},
                                     {"cache_read", usage.cache_read_tokens},
                                     {"cache_write", usage.cache_write_tokens}})
    metrics::kTokens.add({{"model", model}, {"type", type}}, static_cast<double>(tokens));
  metrics::kCost.add({{"model", model}}, usage.cost_usd);
}

}  // namespace

ModelProxy::ModelProxy(Providers& providers, const Config& config, Ledger& ledger)
    : providers_(providers), config_(config), ledger_(ledger) {}

Task<> ModelProxy::serve(net::HttpExchange& exchange, std::shared_ptr<ModelSession> session) {
  const std::optional<ModelGrant> granted = session->grant_model_call();
  if (!granted || granted->models.empty())
    throw not_passed_on("a model call outside a turn, or past its steps");
  const ModelGrant& grant = *granted;
  ModelRequest request = co_await read_request(exchange, grant, config_);
  const ModelName model = request.model();
  const std::stop_token hung_up = exchange.watch_for_hang_up();
  const std::unique_ptr<Reservation> reservation = co_await reserve(*session, grant, request, hung_up);
  const Deadline began = Clock::now();
  int status = 0;
  Duration wait{};
  Usage used;
  // At the end, so that none of this delays a token.
  const OnExit reported([&] {
    if (status == 0 && hung_up.stop_requested()) return;
    const Duration duration = Clock::now() - began;
    metrics::kModelCalls.add({{"model", model.text()}, {"status", std::to_string(status)}});
    if (status == 200) {
      metrics::kModelWait.observe(wait, {{"model", model.text()}});
      metrics::kModelTime.observe(duration, {{"model", model.text()}});
      count_usage(model.text(), used);
    }
    log_event(status == 200 ? spdlog::level::debug : spdlog::level::warn, "model call",
              {{"session_id", session->session_id()},
               {"turn_id", grant.turn_id},
               {"model", model.text()},
               {"status", status},
               {"duration_s", logged_seconds(duration)},
               {"trace_id", grant.trace_id}});
  });
  Answer answer = co_await ask(exchange.request(), std::move(request), *reservation, hung_up);
  status = answer.refusal.status;
  wait = Clock::now() - began;
  if (!answer.stream) {
    reservation->settle();
    co_await exchange.respond(std::move(answer.refusal));
    co_return;
  }
  UsageMeter usage(price_of(model));
  const std::function<void(std::string_view)> meter = [&](std::string_view bytes) {
    if (const Usage added = usage.feed(bytes); added != Usage()) {
      used += added;
      reservation->add(added);
      session->add_usage(grant.turn_id, model, added);
    }
    if (usage.stop_reason().empty()) return;
    reservation->settle();
    if (usage.stop_reason() == "max_tokens" && reservation->lowered_by)
      session->stop_at_limit(grant.turn_id, *reservation->lowered_by);
  };
  co_await relay_stream(exchange, *answer.stream, answer.translator, answer.key, meter);
}

Task<ModelProxy::Answer> ModelProxy::ask(const net::HttpHead& head, ModelRequest request,
                                         Reservation& reservation, std::stop_token stop) {
  const std::string provider = request.model().provider;
  const std::string model = request.model().text();
  const bool is_openai = providers_.speaks_openai(provider);
  OpenAiQuirks quirks = quirks_.contains(model) ? quirks_[model] : OpenAiQuirks();
  for (Answer answer;;) {
    net::HttpCall call = providers_.call_to(provider, is_openai ? kChatCompletionsPath : door::kMessagesPath);
    answer.key = providers_.key_of(provider);
    call.stop = stop;
    if (is_openai) {
      const std::function<void()> translate = [&] {
        call.body = request.openai_body_with(reservation.max_tokens, quirks);
      };
      co_await run_by_size(static_cast<std::size_t>(request.most_input_tokens()), translate);
      answer.translator.emplace(static_cast<std::size_t>(request.most_input_tokens()));
    } else {
      call.body = request.body_with(reservation.max_tokens);
      for (const char* name : {"anthropic-version", "anthropic-beta"}) {
        if (const auto value = head.headers.find(name)) call.headers.add(name, *value);
      }
    }
    auto reply = co_await send(std::move(call), provider, reservation);
    if (reply->head().status == 200) {
      answer.stream = std::move(reply);
      answer.refusal = {};
      co_return answer;
    }
    answer.refusal = co_await read_refusal(*reply, answer.key);
    if (!is_openai) co_return answer;
    if (!quirks.learn_from(answer.refusal.body, request.has_images())) {
      std::tie(answer.refusal.status, answer.refusal.body) =
          from_openai_error(answer.refusal.status, answer.refusal.body);
      co_return answer;
    }
    if (quirks_.size() >= kMaxModelsRemembered) quirks_.clear();
    quirks_[model] = quirks;
  }
}

// The gateway ends the turn itself, as a sandbox might ignore a refusal.
Task<std::unique_ptr<Reservation>> ModelProxy::reserve(ModelSession& session, const ModelGrant& grant,
                                                       const ModelRequest& request, std::stop_token stop) {
  const ModelBill bill{grant.caller, request.model(), request.most_input_tokens(), request.max_tokens(),
                       grant.turn_budget};
  for (;;) {
    try {
      co_return co_await ledger_.reserve(bill, stop);
    } catch (const Error& refusal) {
      const bool is_limit =
          refusal.code() == ErrorCode::kQuotaExceeded || refusal.code() == ErrorCode::kMaxCostUsd;
      if (is_limit && !stop.stop_requested()) session.stop_at_limit(grant.turn_id, refusal);
      if (!may_pass(refusal) || stop.stop_requested()) throw;
    }
    co_await sleep_for(kStorageRetryPause, stop);
  }
}

Task<std::unique_ptr<net::HttpStream>> ModelProxy::send(net::HttpCall call, const std::string& provider,
                                                        Reservation& reservation) {
  const std::stop_token abandoned = call.stop;
  if (abandoned.stop_requested()) {
    reservation.settle();
    throw Error(ErrorCode::kIoError, "The request was abandoned");
  }
  try {
    co_return co_await providers_.send(std::move(call));
  } catch (const Error& cause) {
    // A provider may be at work on a call that we left, but not on one that it never took or itself dropped.
    if (!abandoned.stop_requested() && cause.code() != ErrorCode::kTimeout) reservation.settle();
    throw Error(ErrorCode::kModelUnavailable,
                fmt::format("The provider {} did not answer: {}. Check its url, or try again later.",
                            provider, cause.what()));
  }
}

Price ModelProxy::price_of(const ModelName& model) {
  if (const auto price = ledger_.price_of(model)) return *price;
  if (unpriced_.size() < kMaxModelsRemembered && unpriced_.insert(model.text()).second) {
    spdlog::warn("the model {0} has no price, so its cost_usd is 0. Add [prices.{0}] to the config.",
                 quote(model.text()));
  }
  return {};
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/models/model_proxy.hpp"

#include <spdlog/spdlog.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/models/usage.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "reply_relay.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxRequestBytes = std::size_t{32} * 1000 * 1000;
constexpr std::size_t kMaxUnpricedModelsRemembered = 100;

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
    : client_(providers), config_(config), ledger_(ledger) {}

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
  // Metrics and the log are written at the end, so that they delay no token.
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
  ModelAnswer answer =
      co_await client_.ask(std::move(request), exchange.request().headers, *reservation, hung_up);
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
  co_await relay_reply(exchange, answer, meter);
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

Price ModelProxy::price_of(const ModelName& model) {
  if (const auto price = ledger_.price_of(model)) return *price;
  if (unpriced_.size() < kMaxUnpricedModelsRemembered && unpriced_.insert(model.text()).second) {
    spdlog::warn("the model {0} has no price, so its cost_usd is 0. Add [prices.{0}] to the config.",
                 quote(model.text()));
  }
  return {};
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/models/model_proxy.hpp"

#include <spdlog/spdlog.h>

#include "glovebox/gateway/models/pacer.hpp"
#include "glovebox/protocol/door.hpp"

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

}  // namespace

ModelProxy::ModelProxy(Providers& providers, const Config& config, Ledger& ledger)
    : client_(providers), config_(config), ledger_(ledger) {}

Task<> ModelProxy::serve(net::HttpExchange& exchange, std::shared_ptr<ModelSession> session) {
  const std::optional<ModelGrant> granted = session->grant_model_call();
  if (!granted || granted->models.empty())
    throw not_passed_on("a model call outside a turn, or past its steps");
  ModelRequest request = co_await read_request(exchange, *granted, config_);
  const std::stop_token hung_up = exchange.watch_for_hang_up();
  const auto call =
      co_await begin(session, *granted, std::move(request), exchange.request().headers, hung_up);
  if (!call->request_id().empty()) exchange.extra_headers().add(door::kRequestIdHeader, call->request_id());
  if (const net::HttpResponse* refusal = call->refusal()) {
    co_await exchange.respond(*refusal);
    co_return;
  }
  net::Headers headers;
  headers.add("Content-Type", "text/event-stream");
  co_await exchange.begin_stream(200, std::move(headers));
  const Pacer pacer(streams_);
  for (;;) {
    const std::string lines = co_await call->read();
    if (lines.empty()) break;
    co_await exchange.write_stream(lines);
    const Duration wait = call->is_amid_output() ? pacer.wait_from(Clock::now()) : Duration();
    if (wait != Duration()) co_await sleep_for(wait, hung_up);
  }
  co_await exchange.end_stream();
}

Task<std::unique_ptr<MeteredCall>> ModelProxy::begin(std::shared_ptr<ModelSession> session, ModelGrant grant,
                                                     ModelRequest request, const net::Headers& headers,
                                                     std::stop_token stop) {
  auto reservation = co_await reserve(*session, grant, request, stop);
  warn_if_unpriced(request.model());
  auto call = std::make_unique<MeteredCall>(std::move(session), std::move(grant), request.model(),
                                            std::move(reservation), config_, stop);
  co_await call->send(client_, std::move(request), headers);
  co_return call;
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

void ModelProxy::warn_if_unpriced(const ModelName& model) {
  if (config_.tariff_of(model) == nullptr && unpriced_.size() < kMaxUnpricedModelsRemembered &&
      unpriced_.insert(model.text()).second)
    spdlog::warn("{}", no_price_warning(model.text()));
}

}  // namespace glovebox::gateway

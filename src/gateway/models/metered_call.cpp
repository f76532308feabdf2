#include "glovebox/gateway/models/metered_call.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "glovebox/protocol/provider_error.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{64} * 1024 * 1024;

Tariff tariff_or_free(const Config& config, const ModelName& model) {
  const Tariff* tariff = config.tariff_of(model);
  return tariff != nullptr ? *tariff : Tariff();
}

void count_usage(const std::string& model, const Usage& usage, bool has_price) {
  for (const auto& [type, tokens] : {std::pair{"input", usage.input_tokens},
                                     {"output", usage.output_tokens},
                                     {"cache_read", usage.cache_read_tokens},
                                     {"cache_write", usage.cache_write_tokens}})
    metrics::kTokens.add({{"model", model}, {"type", type}}, static_cast<double>(tokens));
  metrics::kCost.add({{"model", model}}, usage.cost_usd);
  if (!has_price) metrics::kUnpricedTokens.add({{"model", model}}, static_cast<double>(usage.tokens()));
}

}  // namespace

MeteredCall::MeteredCall(std::shared_ptr<ModelSession> session, ModelGrant grant, ModelName model,
                         std::unique_ptr<Reservation> reservation, const Config& config, std::stop_token stop)
    : session_(std::move(session)),
      grant_(std::move(grant)),
      model_(std::move(model)),
      reservation_(std::move(reservation)),
      config_(config),
      stop_(std::move(stop)),
      meter_(tariff_or_free(config, model_)) {}

// Metrics and the log are written at the end, so that they delay no token.
MeteredCall::~MeteredCall() {
  // Not every provider stops when its client leaves, so a sandbox must gain nothing by leaving unasked.
  // A write to it may fail before its hang-up is seen.
  const bool has_left = stop_.stop_requested() || (answer_.stream && !is_over_ && !meter_.is_final());
  if (has_left && meter_.error_status() == 0 && status_ <= 200 && session_->goes_on(grant_.turn_id))
    reservation_->note_output(reservation_->max_tokens);
  if (status_ != 0 || !stop_.stop_requested()) report();
}

Task<> MeteredCall::send(ModelClient& client, ModelRequest request, const net::Headers& agent_headers) {
  const std::string cache_key = fingerprint_of(session_->session_id());
  answer_ = co_await client.ask(std::move(request), agent_headers, cache_key, *reservation_, stop_);
  status_ = answer_.refusal.status;
  last_output_ = Clock::now();
  wait_ = last_output_ - began_;
  if (!answer_.stream) reservation_->settle();
}

// Only whole lines are passed on, so that a secret which is split between pieces is still found, and so that
// an error event never follows half a line.
Task<std::string> MeteredCall::read() {
  std::size_t whole = 0;
  while (whole == 0 && !is_over_) {
    try {
      const std::string bytes = co_await answer_.stream->read();
      take(bytes);
    } catch (const Error& problem) {
      const int status = problem.code() == ErrorCode::kTimeout ? 504 : 502;
      if (!stop_.stop_requested()) status_ = status;
      unsent_ =
          "\n" + model_event("error",
                             {{"error", {{"type", error_type_of(status)}, {"message", problem.message()}}}});
      is_over_ = true;
    }
    whole = unsent_.find_last_of("\r\n") + 1;
  }
  std::string lines = answer_.without_secrets(std::string_view(unsent_).substr(0, whole));
  unsent_.erase(0, whole);
  co_return lines;
}

void MeteredCall::take(const std::string& bytes) {
  reply_bytes_ += bytes.size();
  is_over_ = bytes.empty() || reply_bytes_ > kMaxReplyBytes;
  const std::string events = bytes.empty() ? answer_.translator->finish() : answer_.translator->feed(bytes);
  unsent_ += events;
  const std::int64_t output_before = meter_.output_bytes();
  const bool was_final = meter_.is_final();
  if (const Usage added = meter_.feed(events); added != Usage()) {
    reservation_->add(added);
    session_->add_usage(grant_.turn_id, model_, added);
  }
  reservation_->note_output(meter_.output_bytes());
  if (meter_.error_status() != 0) status_ = meter_.error_status();
  if (meter_.is_final() && !was_final) {
    reservation_->settle();
    if (meter_.stop_reason() == "max_tokens" && reservation_->lowered_by)
      session_->stop_at_limit(grant_.turn_id, *reservation_->lowered_by);
  }
  const Deadline now = Clock::now();
  if (meter_.output_bytes() > output_before || meter_.is_final() != was_final) last_output_ = now;
  if (!is_over_ && now - last_output_ > seconds(config_.model.stall_s)) {
    throw Error(ErrorCode::kTimeout, fmt::format("The provider sent only pings for {} s ([model] stall_s)",
                                                 config_.model.stall_s));
  }
}

void MeteredCall::report() const {
  const std::string model = model_.text();
  const Duration duration = Clock::now() - began_;
  metrics::kModelCalls.add({{"model", model}, {"status", std::to_string(status_)}});
  if (answer_.stream) {
    metrics::kModelWait.observe(wait_, {{"model", model}});
    metrics::kModelTime.observe(duration, {{"model", model}});
    count_usage(model, meter_.total(), config_.tariff_of(model_) != nullptr);
  }
  log_event(status_ == 200 ? spdlog::level::debug : spdlog::level::warn, "model call",
            {{"session_id", session_->session_id()},
             {"turn_id", grant_.turn_id},
             {"model", model},
             {"status", status_},
             {"provider_request_id", answer_.request_id},
             {"duration_s", logged_seconds(duration)},
             {"trace_id", grant_.trace_id}});
}

}  // namespace glovebox::gateway

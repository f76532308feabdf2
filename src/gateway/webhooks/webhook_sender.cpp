#include "glovebox/gateway/webhooks/webhook_sender.hpp"

#include <spdlog/spdlog.h>

#include <array>
#include <boost/asio/this_coro.hpp>

#include "glovebox/gateway/egress/egress_proxy.hpp"
#include "glovebox/gateway/webhooks/webhook.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMostSendingForCaller = 4;
constexpr std::size_t kMostSending = 256;
constexpr auto kDeliveryLimit = std::chrono::seconds(15);
constexpr std::int64_t kDeliveryLeaseMs = 20000;
// After each failed attempt: about 28 hours in all.
constexpr std::array<std::int64_t, 10> kPausesInSeconds = {1,    5,    15,    60,    300,
                                                           1800, 7200, 18000, 36000, 36000};
constexpr std::size_t kMaxAttemptsKept = 20;
constexpr int kGone = 410;

}  // namespace

void WebhookSender::wake() {
  is_woken_ = true;
  woken_.notify();
}

Task<> WebhookSender::run(std::stop_token stop) {
  while (!stop.stop_requested()) {
    is_woken_ = false;
    try {
      co_await start_due(stop);
    } catch (const Error& failure) {
      spdlog::debug("the webhooks' outbox was not read: {}", failure.what());
    }
    if (!is_woken_) co_await woken_.wait(after(seconds(1)), stop);
  }
  while (!sending_.empty()) co_await woken_.wait();
}

Task<> WebhookSender::start_due(std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const std::vector<CallerId> callers = co_await store_.callers_with_due(now_ms());
  for (const CallerId& caller : callers) {
    if (sending_.count(caller) >= kMostSendingForCaller || sending_.size() >= kMostSending) continue;
    auto delivery = co_await store_.claim(caller, now_ms(), now_ms() + kDeliveryLeaseMs);
    if (!delivery) continue;
    is_woken_ = true;
    sending_.insert(caller);
    spawn(executor, deliver(std::move(*delivery), stop));
  }
}

// Gives the status of the answer, whose body is not read.
Task<int> WebhookSender::post(const Delivery& delivery, std::stop_token stop) {
  const auto key = keys_.find(delivery.owner.key_id);
  if (!key || key->terms.expires_ms <= now_ms())
    throw Error(ErrorCode::kKeyRevoked, "The key was revoked, or has expired.");
  if (delivery.content.is_null())
    throw Error(ErrorCode::kNotFound, "storage_key does not open this message.");
  std::stop_source late;
  const std::stop_callback at_stop(stop, [&late] { late.request_stop(); });
  Timer limit(co_await boost::asio::this_coro::executor);
  limit.set(after(kDeliveryLimit), [&late] { late.request_stop(); });
  net::HttpCall call{.method = "POST",
                     .url = string_member(delivery.content, "url"),
                     .body = to_text(member(delivery.content, "payload")),
                     .stop = late.get_token()};
  const std::int64_t now_s = now_ms() / 1000;
  call.headers.add("Content-Type", "application/json");
  call.headers.add("webhook-id", delivery.delivery_id);
  call.headers.add("webhook-timestamp", std::to_string(now_s));
  call.headers.add("webhook-signature", sign_webhook(string_member(delivery.content, "secret"),
                                                     delivery.delivery_id, now_s, call.body));
  const EgressPolicy policy{.key_domains = key->terms.allowed_domains,
                            .private_network = member(delivery.content, "private_network") == true};
  const std::vector<net::HttpCall> ways = co_await route_under_rules(call, config_.egress, policy, outbound_);
  for (std::size_t at = 0;; ++at) {
    try {
      const auto answer = co_await http_.send(ways.at(at));
      co_return answer->head().status;
    } catch (const Error&) {
      if (late.stop_requested()) throw Error(ErrorCode::kTimeout, "The server did not answer within 15 s.");
      if (at + 1 == ways.size()) throw;
    }
  }
}

Task<> WebhookSender::deliver(Delivery delivery, std::stop_token stop) {
  const OnExit over([this, owner = delivery.owner] {
    sending_.erase(sending_.find(owner));
    wake();
  });
  Json attempt = {{"time", to_rfc3339(now_ms())}, {"status", nullptr}, {"error", nullptr}};
  int status = 0;
  bool is_final = delivery.attempts.size() >= kPausesInSeconds.size();
  try {
    status = co_await post(delivery, stop);
    attempt["status"] = status;
  } catch (const Error& failure) {
    attempt["error"] = stop.stop_requested() ? "The gateway stopped." : failure.message();
    is_final = is_final || (failure.code() != ErrorCode::kIoError && failure.code() != ErrorCode::kTimeout);
    if (failure.code() == ErrorCode::kNotGranted)
      audit_.record({audit_kind::kHostBlocked, "A webhook: " + failure.message(), delivery.owner});
  }
  if (status / 100 == 2) {
    delivery.status = "delivered";
  } else if (is_final || status == kGone) {
    delivery.status = "failed";
  } else {
    delivery.due_ms =
        now_ms() + (stop.stop_requested() ? 0 : 1000 * kPausesInSeconds.at(delivery.attempts.size()));
  }
  if (delivery.attempts.size() == kMaxAttemptsKept) delivery.attempts.erase(0);
  delivery.attempts.push_back(std::move(attempt));
  try {
    co_await store_.save(delivery);
  } catch (const Error& failure) {
    spdlog::warn("the webhook {} will be sent again: {}", delivery.delivery_id, failure.what());
  }
}

}  // namespace glovebox::gateway

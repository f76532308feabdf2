#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/webhooks/webhook.hpp"
#include "glovebox/gateway/webhooks/webhook_sender.hpp"

namespace glovebox::gateway {
namespace {

Json describe_delivery(const Delivery& delivery) {
  const Json& payload = member(delivery.content, "payload");
  return {{"delivery_id", delivery.delivery_id},
          {"subject", delivery.owner.subject.empty() ? Json() : Json(delivery.owner.subject)},
          {"url", string_member(delivery.content, "url")},
          {"type", string_member(payload, "type")},
          {"data", member(payload, "data")},
          {"status", delivery.status},
          {"attempts", delivery.attempts},
          {"next_attempt_at", delivery.status == "pending"
                                  ? Json(to_rfc3339(std::max(delivery.due_ms, delivery.created_ms)))
                                  : Json()},
          {"created_at", to_rfc3339(delivery.created_ms)}};
}

Task<> list_deliveries(Call& call, DeliveryStore& store) {
  const auto listed = co_await store.list(call.caller.id(), call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(listed, call.page_size(), describe_delivery, &Delivery::key));
}

Task<> retry_delivery(Call& call, DeliveryStore& store, WebhookSender& sender) {
  std::optional<Delivery> delivery = co_await store.find(call.caller.id(), call.path_values.at(0));
  if (!delivery)
    throw Error(ErrorCode::kNotFound, "There is no delivery " + quote(call.path_values.at(0)) +
                                          ". GET /api/webhooks/deliveries lists them.");
  delivery->status = "pending";
  delivery->due_ms = now_ms();
  co_await store.save(*delivery);
  sender.wake();
  co_await call.reply(200, describe_delivery(*delivery));
}

Task<> get_webhook_secret(Call& call, const Sealer& sealer) {
  return call.reply(200, {{"secret", webhook_secret_of(call.caller.id(), sealer)}});
}

}  // namespace

Routes webhook_routes(const Sealer& sealer, DeliveryStore& store, WebhookSender& sender) {
  return {
      {"GET", "/api/webhooks/secret", given(get_webhook_secret, sealer), {Grant::kIntent}},
      {"GET", "/api/webhooks/deliveries", given(list_deliveries, store), {}, {"limit", "cursor"}},
      {"POST",
       "/api/webhooks/deliveries/{delivery_id}/retry",
       given(retry_delivery, store, sender),
       {Grant::kIntent}},
  };
}

}  // namespace glovebox::gateway

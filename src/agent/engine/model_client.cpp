#include "glovebox/agent/engine/model_client.hpp"

#include <set>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxErrorBytes = std::size_t{1024} * 1024;

// A whole reply that must be thrown away, though another try or another model may do.
std::optional<ModelFailure> find_flaw(const ModelReply& reply, const History& history) {
  if (reply.stop_reason == "schema_enforcement_failed" || reply.stop_reason == "server_timeout") {
    return transient_failure("The model stopped with " + reply.stop_reason);
  }
  if (reply.stop_reason == "refusal") {
    const std::string details =
        reply.stop_details.is_null() ? "" : ": " + clip(to_text(reply.stop_details), 1000);
    return ModelFailure{
        Error(ErrorCode::kModelRefused, "The model refused" + details + ". Reword it in a new session."),
        false, Remedy::kOtherModel};
  }
  if (!reply.is_finished() && !reply.is_cut_short()) {
    const std::string cause = reply.stop_reason == "tool_use"
                                  ? "to call a tool, and no call came"
                                  : "for the unknown reason " + quote(reply.stop_reason);
    return ModelFailure{
        Error(ErrorCode::kModelRejected, "The model stopped " + cause + ". Try again, or use another model."),
        true, Remedy::kOtherModel};
  }
  std::set<std::string> ids;
  for (const Json& block : reply.content) {
    if (member(block, "type") != "tool_use") continue;
    const std::string id = string_member(block, "id");
    if (id.empty() || history.has_call(id) || !ids.insert(id).second) {
      return transient_failure("The model's call was refused, as its id " + quote(id) +
                               " is empty or repeated");
    }
  }
  return std::nullopt;
}

Task<std::optional<ModelFailure>> stream_reply(net::HttpClient& http, net::HttpCall call, TurnContext& turn,
                                               ModelStream& stream, bool is_shown) {
  try {
    const auto response = co_await http.send(std::move(call));
    if (response->head().status != 200) {
      const std::string body = co_await response->read_all(kMaxErrorBytes);
      co_return failure_from_response(response->head(), body);
    }
    while (!stream.is_whole()) {
      const std::string bytes = co_await response->read();
      if (bytes.empty()) co_return transient_failure("The model's stream was cut before the reply ended");
      const std::string text = stream.feed(bytes);
      if (is_shown) turn.write(text);
      if (!stream.error().is_null()) co_return failure_from_error_event(response->head(), stream.error());
    }
  } catch (const Error& problem) {
    co_return transient_failure("The model's stream failed: " + problem.message());
  }
  co_return find_flaw(stream.reply(), turn.history());
}

}  // namespace

Task<std::variant<ModelReply, ModelFailure>> ModelClient::ask(TurnContext& turn, std::string request_body,
                                                              int max_retries) {
  for (int attempt = 1;; ++attempt) {
    ModelStream stream;
    net::HttpCall call = call_for(turn, request_body);
    const auto failure = co_await stream_reply(*http_, std::move(call), turn, stream, true);
    if (!failure) {
      turn.end_text();
      co_return stream.reply();
    }
    if (!failure->retryable || attempt > max_retries || turn.stopped()) co_return *failure;
    turn.announce_retry(failure->error.message());
    const double jitter = static_cast<unsigned char>(random_bytes(1).front()) / 255.0;
    const bool waited = co_await sleep_for(retry_delay(*failure, attempt, jitter), turn.stop());
    if (!waited) co_return *failure;
  }
}

Task<ModelReply> ModelClient::ask_aside(TurnContext& turn, std::string request_body) {
  ModelStream stream;
  net::HttpCall call = call_for(turn, request_body);
  const auto failure = co_await stream_reply(*http_, std::move(call), turn, stream, false);
  if (failure) throw failure->error;
  co_return stream.reply();
}

net::HttpCall ModelClient::call_for(const TurnContext& turn, const std::string& body) const {
  // The gateway watches for a stalled provider, and ends the turn at its time limit.
  net::HttpCall call{.method = "POST",
                     .url = "http://door" + std::string(door::kMessagesPath),
                     .body = body,
                     .idle_limit = std::chrono::hours(24),
                     .stop = turn.stop()};
  call.headers.add("Authorization", "Bearer " + door_.token);
  call.headers.add("anthropic-version", kAnthropicVersion);
  return call;
}

}  // namespace glovebox::agent

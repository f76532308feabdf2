#include "glovebox/gateway/models/model_client.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxProviderErrorBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxModelsWithQuirks = 100;

// A shorter key is a placeholder that a local server asks for, such as "ollama", and may be a word of a
// reply.
constexpr std::size_t kShortestSecret = 8;

Task<ProviderError> read_provider_error(net::HttpStream& reply, const ModelAnswer& answer) {
  ProviderError error{.status = reply.head().status};
  try {
    const std::string body = co_await reply.read_all(kMaxProviderErrorBytes);
    error.body = answer.without_secrets(body);
  } catch (const Error& problem) {
    error.body = problem.message();
  }
  co_return error;
}

std::string request_id_in(const net::Headers& headers) {
  for (const char* name : {"request-id", "x-request-id", "x-amzn-requestid", "apim-request-id",
                           "mistral-correlation-id", "x-ds-trace-id"}) {
    if (const auto value = headers.find(name)) return *value;
  }
  return "";
}

net::HttpResponse refusal_for_agent(ProviderError error, const net::Headers& provider_headers) {
  net::HttpResponse response{.status = error.status, .body = std::move(error.body)};
  for (const char* name : {"retry-after", "retry-after-ms", "x-should-retry"}) {
    if (const auto value = provider_headers.find(name)) response.headers.add(name, *value);
  }
  return response;
}

}  // namespace

std::string ModelAnswer::without_secrets(std::string_view text) const {
  std::string clean(text);
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestSecret) clean = replace_all(clean, secret, "[key]");
  }
  return clean;
}

Task<ModelAnswer> ModelClient::ask(ModelRequest request, const net::Headers& agent_headers,
                                   std::string cache_key, Reservation& reservation, std::stop_token stop) {
  const std::string provider = request.model().provider;
  const std::string model = request.model().text();
  const Dialect& dialect = providers_.dialect_of(provider);
  Quirks quirks = quirks_.contains(model) ? quirks_[model] : Quirks();
  const ModelCall call{request, reservation.max_tokens, agent_headers, quirks, std::move(cache_key)};
  for (ModelAnswer answer;;) {
    ProviderRequest translated;
    const std::function<void()> translate = [&] { translated = dialect.request(call); };
    co_await run_by_size(static_cast<std::size_t>(request.most_input_tokens()), translate);
    net::HttpCall http_call = providers_.call_to(provider, std::move(translated));
    http_call.stop = stop;
    answer.secrets = providers_.secrets_of(provider);
    auto reply = co_await send(std::move(http_call), provider, reservation);
    answer.request_id = answer.without_secrets(request_id_in(reply->head().headers));
    if (reply->head().status == 200) {
      answer.stream = std::move(reply);
      answer.translator = dialect.stream(call);
      co_return answer;
    }
    ProviderError error = co_await read_provider_error(*reply, answer);
    if (answer.request_id.empty())
      answer.request_id = string_member(try_parse_json(error.body.substr(0, 4000)), "request_id");
    if (const auto quirk = dialect.quirk_in(error, call); !quirk || !quirks.insert(*quirk).second) {
      answer.refusal = refusal_for_agent(dialect.error(std::move(error)), reply->head().headers);
      co_return answer;
    }
    if (quirks_.size() >= kMaxModelsWithQuirks) quirks_.clear();
    quirks_[model] = quirks;
  }
}

Task<std::unique_ptr<net::HttpStream>> ModelClient::send(net::HttpCall call, const std::string& provider,
                                                         Reservation& reservation) {
  const std::stop_token abandoned = call.stop;
  if (abandoned.stop_requested()) {
    reservation.settle();
    throw Error(ErrorCode::kIoError, "The request was abandoned");
  }
  try {
    co_return co_await providers_.send(std::move(call));
  } catch (const Error& cause) {
    // A call that we left or that timed out may still be billed, so it stays unsettled.
    if (!abandoned.stop_requested() && cause.code() != ErrorCode::kTimeout) reservation.settle();
    throw Error(ErrorCode::kModelUnavailable,
                fmt::format("The provider {} did not answer: {}. Check its url, or try again later.",
                            provider, cause.what()));
  }
}

}  // namespace glovebox::gateway

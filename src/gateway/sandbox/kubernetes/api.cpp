#include "api.hpp"

#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxClusterAnswerBytes = std::size_t{16} * 1024 * 1024;
constexpr int kMostCallsAtOnce = 16;
constexpr double kLongestRetryAfterSeconds = 60;

// It is read for each call, as the kubelet rotates it.
std::string read_token(const std::filesystem::path& file) {
  try {
    return std::string(trim_pasted(read_text_file(file)));
  } catch (const Error& problem) {
    throw Error(ErrorCode::kIoError,
                "there is no token for the cluster. Check [kubernetes] token_file. " + problem.message());
  }
}

}  // namespace

Duration backoff_after(int failures) {
  const double jitter = static_cast<unsigned char>(random_bytes(1)[0]) / 1024.0;
  return seconds(0.25 * (1 << std::clamp(failures - 1, 0, 5)) * (1 - jitter));
}

Error KubernetesAnswer::refusal(std::string_view action) const {
  const Json parsed = json();
  const std::string message = parsed.is_object() ? string_member(parsed, "message") : std::string(trim(body));
  const bool is_full = status == 403 && message.find("exceeded quota") != std::string::npos;
  std::string_view cure;
  if (is_full) {
    cure = " Try again, or raise the ResourceQuota.";
  } else if (status == 401) {
    cure = " Check [kubernetes] token_file.";
  } else if (status == 403 && message.find(" cannot ") != std::string::npos) {
    cure = " Check [kubernetes] namespace, and give the account the Role in deploy/kubernetes.";
  } else if (status == 429 || status >= 500) {
    cure = " Try again.";
  }
  return {is_full ? ErrorCode::kNoCapacity : ErrorCode::kIoError,
          fmt::format("the cluster refused to {}: {} {}.{}", action, status, quote(message, 800), cure)};
}

Task<KubernetesAnswer> KubernetesApi::call(KubernetesCall call) {
  const int most = call.can_be_missed ? kMostCallsAtOnce / 2 : kMostCallsAtOnce;
  for (const Deadline deadline = after(call.patience); under_way_ >= most;) {
    const bool in_time = co_await call_ended_.wait(deadline, call.stop);
    if (!in_time) throw no_answer(Error(ErrorCode::kTimeout, "earlier calls are still waiting"));
  }
  ++under_way_;
  const OnExit ended([this] {
    --under_way_;
    call_ended_.notify();
  });
  const auto response = co_await open(std::move(call));
  KubernetesAnswer answer{.status = response->head().status};
  try {
    answer.body = co_await response->read_all(kMaxClusterAnswerBytes);
  } catch (const Error& cause) {
    throw no_answer(cause);
  }
  co_return answer;
}

Task<std::unique_ptr<net::HttpStream>> KubernetesApi::open(KubernetesCall call) {
  for (const Deadline deadline = after(call.patience);;) {
    while (Clock::now() < not_before_ && !call.stop.stop_requested()) {
      if (not_before_ > deadline)
        throw Error(ErrorCode::kIoError, "the cluster's API server has too many requests (429). Try again.");
      co_await sleep_for(not_before_ - Clock::now(), call.stop);
    }
    if (call.stop.stop_requested()) throw Error(ErrorCode::kCancelled, "the gateway is stopping.");
    net::HttpCall request = request_for(call);
    std::unique_ptr<net::HttpStream> response;
    try {
      response = co_await http_.send(std::move(request));
    } catch (const Error& cause) {
      throw no_answer(cause);
    }
    if (response->head().status != 429) {
      throttled_ = 0;
      co_return response;
    }
    back_off(response->head());
  }
}

net::HttpCall KubernetesApi::request_for(const KubernetesCall& call) const {
  net::HttpCall request{.method = call.method,
                        .url = fmt::format("{}/api/v1/namespaces/{}/pods{}", config_.url,
                                           percent_encode(config_.namespace_name), call.path),
                        .body = call.body,
                        .idle_limit = call.patience,
                        .stop = call.stop,
                        .ca_file = config_.ca_file,
                        .trusts_only_ca_file = true,
                        .needs_own_connection = true};
  request.headers.add("Content-Type", "application/json");
  if (!config_.token_file.empty())
    request.headers.add("Authorization", "Bearer " + read_token(config_.token_file));
  return request;
}

Error KubernetesApi::no_answer(const Error& cause) const {
  return {ErrorCode::kIoError,
          fmt::format("the cluster's API server does not answer at {} ({}). Try again, or check "
                      "[kubernetes] url and ca_file.",
                      config_.url, cause.what())};
}

void KubernetesApi::back_off(const net::HttpHead& response) {
  const double asked =
      std::min(parse_amount(response.headers.get("Retry-After")).value_or(0), kLongestRetryAfterSeconds);
  not_before_ = std::max(not_before_, after(std::max(seconds(asked), backoff_after(++throttled_))));
}

}  // namespace glovebox::gateway

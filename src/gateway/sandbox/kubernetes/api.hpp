#pragma once

#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The API server's answer, with any status.
struct KubernetesAnswer {
  int status = 0;
  std::string body;

  [[nodiscard]] Json json() const { return try_parse_json(body); }
  // The cluster's reason and the cure, after "the cluster refused to <action>".
  [[nodiscard]] Error refusal(std::string_view action) const;
};

// A request about the Pods of the gateway's namespace.
struct KubernetesCall {
  std::string method = "GET";
  std::string path;  // after that of the namespace's Pods
  std::string body;
  Duration patience = std::chrono::seconds(15);  // to be sent, and then for each silence
  bool can_be_missed = false;                    // optional, so it yields to other calls
  std::stop_token stop;
};

// The Pods of one namespace. After a 429, every call waits as long as the server asked.
class KubernetesApi {
 public:
  KubernetesApi(net::HttpClient& http, KubernetesConfig config) : http_(http), config_(std::move(config)) {}

  // Both throw io_error if there is no answer, and try again after a 429 while their patience lasts.
  Task<KubernetesAnswer> call(KubernetesCall call);
  Task<std::unique_ptr<net::HttpStream>> open(KubernetesCall call);

 private:
  [[nodiscard]] net::HttpCall request_for(const KubernetesCall& call) const;
  [[nodiscard]] Error no_answer(const Error& cause) const;
  void back_off(const net::HttpHead& response);

  net::HttpClient& http_;
  KubernetesConfig config_;
  Deadline not_before_;
  int throttled_ = 0;  // times in a row
  int under_way_ = 0;
  Signal call_ended_;
};

// 0.25 s, doubling up to 8 s, less up to a quarter.
Duration backoff_after(int failures);

}  // namespace glovebox::gateway

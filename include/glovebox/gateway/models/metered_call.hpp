#pragma once

#include <memory>
#include <string>

#include "glovebox/gateway/models/model_client.hpp"
#include "glovebox/gateway/models/model_session.hpp"
#include "glovebox/gateway/models/usage.hpp"

namespace glovebox::gateway {

// One model call, from its reservation to its last event. What it uses is charged before it is read, and when
// it is destroyed, the call is settled, logged and counted in the metrics.
class MeteredCall {
 public:
  // `stop` abandons it.
  MeteredCall(std::shared_ptr<ModelSession> session, ModelGrant grant, ModelName model,
              std::unique_ptr<Reservation> reservation, const Config& config, std::stop_token stop);
  MeteredCall(const MeteredCall&) = delete;
  MeteredCall& operator=(const MeteredCall&) = delete;
  ~MeteredCall();

  // Throws model_unavailable if no answer comes.
  Task<> send(ModelClient& client, ModelRequest request, const net::Headers& agent_headers);

  // Null if the reply has begun.
  [[nodiscard]] const net::HttpResponse* refusal() const {
    return answer_.stream ? nullptr : &answer_.refusal;
  }
  [[nodiscard]] const std::string& request_id() const { return answer_.request_id; }
  // Whether its first output has been read, and its end has not.
  [[nodiscard]] bool is_amid_output() const {
    return meter_.output_bytes() > 0 && !meter_.is_final() && !is_over_;
  }
  // The next whole lines of the Messages API's events, free of the secrets, or none at their end. A reply
  // that breaks off or stalls ends with an error event.
  Task<std::string> read();

 private:
  void take(const std::string& bytes);
  void report() const;

  std::shared_ptr<ModelSession> session_;
  ModelGrant grant_;
  ModelName model_;
  std::unique_ptr<Reservation> reservation_;
  const Config& config_;
  std::stop_token stop_;

  ModelAnswer answer_;
  UsageMeter meter_;
  Deadline began_ = Clock::now();
  Deadline last_output_;
  Duration wait_{};
  int status_ = 0;
  std::size_t reply_bytes_ = 0;
  std::string unsent_;
  bool is_over_ = false;
};

}  // namespace glovebox::gateway

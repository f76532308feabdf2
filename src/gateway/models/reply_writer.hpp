#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/models/dialect.hpp"
#include "glovebox/protocol/sse.hpp"

namespace glovebox::gateway {

// The writing half of a translator, whose subclass reads the provider's events. Text is passed on as it
// comes. The echo and the calls come at the end, each call with a new id and a valid name.
class ReplyWriter : public ReplyTranslator {
 public:
  static constexpr std::size_t kMaxCalls = 256;

  explicit ReplyWriter(const ModelCall& call)
      : origin_(call.request.origin()), request_bytes_(call.request.most_input_tokens()) {}

  std::string feed(std::string_view bytes) final;
  std::string finish() final;

 protected:
  struct Call {
    std::string name;
    std::string arguments;  // as the model wrote them
  };

  // As OpenAI counts: the prompt includes what was read from the cache or written to it.
  struct Counts {
    std::int64_t prompt = 0;
    Json prompt_details;
    std::int64_t output = 0;
    std::int64_t total = 0;
  };

  struct Ending {
    std::string stop_reason;  // the Messages API's, or else the server's own
    std::vector<Call> calls;
    Json echo;  // empty if the server wants nothing back
    Counts counts;
  };

  // The data of one event.
  virtual void take(const std::string& data) = 0;
  virtual void take_end_of_body() {}

  void add_text(const std::string& text);
  // The reply then ends as a refusal, with these words as its details.
  void add_refusal(const std::string& words);
  // For output that is not passed on now, so that it is metered and is no stall.
  void hold(std::size_t bytes);
  // After these two, further events are ignored. `holder` is the error, or has it as a member.
  void fail(const Json& holder);
  void end(const Ending& ending);
  [[nodiscard]] bool has_text() const { return has_text_; }

 private:
  void begin();
  [[nodiscard]] Json usage_from(const Counts& counts) const;

  std::string origin_;
  std::int64_t request_bytes_;
  std::size_t reply_bytes_ = 0;
  SseDecoder decoder_;
  std::string events_;
  std::string refusal_;
  bool has_begun_ = false;
  bool has_text_ = false;
  bool is_over_ = false;
};

std::unique_ptr<ReplyTranslator> make_chat_stream(const ModelCall& call);
std::unique_ptr<ReplyTranslator> make_responses_stream(const ModelCall& call);

}  // namespace glovebox::gateway

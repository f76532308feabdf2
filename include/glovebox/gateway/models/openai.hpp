#pragma once

#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/protocol/sse.hpp"

// The Messages API in terms of OpenAI's chat completions, so that no engine needs to know the second.
namespace glovebox::gateway {

inline constexpr const char* kChatCompletionsPath = "/chat/completions";

// Servers differ in these, and say so only by refusing a request.
struct OpenAiQuirks {
  bool takes_images = true;
  bool wants_max_completion_tokens = false;
  bool takes_stream_options = true;

  // False if the refusal teaches nothing new.
  bool learn_from(std::string_view refusal, bool had_images);
};

Json to_openai_request(const Json& request, const OpenAiQuirks& quirks);

// The status and body that the Messages API would have given.
std::pair<int, std::string> from_openai_error(int status, std::string_view body);

// Turns a stream of chunks, split anywhere, into the Messages API's events.
class OpenAiStream {
 public:
  // A server that reports no usage is taken to have used a token for every three bytes.
  explicit OpenAiStream(std::size_t request_bytes) : request_bytes_(request_bytes) {}

  std::string feed(std::string_view bytes);
  // At the end of the body. Nothing, if the reply was cut short.
  std::string finish();

 private:
  struct Call {
    std::int64_t index = 0;
    std::string id;
    std::string name;
    std::string arguments;
  };

  std::string take_chunk(const Json& chunk);
  void take_call(const Json& piece);
  [[nodiscard]] Json usage() const;

  SseDecoder decoder_;
  std::size_t request_bytes_;
  std::size_t reply_bytes_ = 0;
  bool has_begun_ = false;
  bool has_text_ = false;
  bool is_over_ = false;
  std::vector<Call> calls_;  // held until the end, as their pieces may be interleaved
  std::string finish_reason_;
  Json usage_;
};

}  // namespace glovebox::gateway

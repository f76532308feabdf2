#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/models/dialect.hpp"
#include "glovebox/protocol/sse.hpp"

// What the two files of the dialect for OpenAI's chat completions share.
namespace glovebox::gateway {

// Its body is always an error of the Messages API, whatever the server sent.
ProviderError from_openai_error(int status, std::string_view body);

// Passes text on as it comes, and tool calls at the end, each with a new id and a valid name.
class OpenAiStream final : public ReplyTranslator {
 public:
  // A server that reports no usage is taken to have used a token for every three bytes.
  explicit OpenAiStream(std::size_t request_bytes) : request_bytes_(request_bytes) {}

  std::string feed(std::string_view bytes) override;
  std::string finish() override;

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

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/protocol/sse.hpp"

namespace glovebox {

// The version of the Messages API that we speak, for the header anthropic-version.
inline constexpr std::string_view kAnthropicVersion = "2023-06-01";

// One message of the model, whole only if its stream is.
struct ModelReply {
  Json content = Json::array();  // the blocks, as the API must get them back
  std::string stop_reason;
  Json stop_details;
  std::vector<std::string> calls_with_broken_input;  // tool_use ids; their input is {}

  // Whether the model ended it, or a limit on its length did. Otherwise it refused, or something went wrong.
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] bool is_cut_short() const;
  [[nodiscard]] bool has_calls() const;
  // Whether it has neither a call nor a word.
  [[nodiscard]] bool is_empty() const;
};

// Assembles one streamed reply of the Messages API from bytes that are split anywhere.
class ModelStream {
 public:
  // Returns the reply's text that these bytes add. Throws an Error if the stream is malformed.
  std::string feed(std::string_view bytes);

  // True only after message_stop.
  [[nodiscard]] bool is_whole() const { return whole_; }
  // The "error" object of an error event, or null.
  [[nodiscard]] const Json& error() const { return error_; }
  [[nodiscard]] const ModelReply& reply() const { return reply_; }

 private:
  void apply(const Json& event, std::string& text);
  void apply_delta(std::size_t index, const Json& delta, std::string& text);
  void finish_inputs();

  SseDecoder decoder_;
  ModelReply reply_;
  std::vector<std::string> partial_inputs_;
  Json error_;
  bool whole_ = false;
};

// One event of such a stream.
std::string model_event(std::string_view type, Json data = Json::object());
// The events of a whole content block.
std::string block_events(std::size_t index, const Json& block);

}  // namespace glovebox

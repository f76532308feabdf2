#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace glovebox {

// One whole event of a stream.
struct SseMessage {
  std::string name;
  std::string data;

  bool operator==(const SseMessage&) const = default;
};

// Decodes a text/event-stream that arrives in pieces, split anywhere.
class SseDecoder {
 public:
  static constexpr std::size_t kMaxMessageBytes = std::size_t{8} * 1024 * 1024;

  // The messages that these bytes complete. Throws too_large past kMaxMessageBytes.
  std::vector<SseMessage> feed(std::string_view bytes);

 private:
  void end_line(std::vector<SseMessage>& messages);

  std::string line_;
  SseMessage pending_;
  bool after_carriage_return_ = false;
  bool on_first_line_ = true;
};

// `data` must be one line.
std::string encode_sse(std::int64_t id, std::string_view name, std::string_view data);

}  // namespace glovebox

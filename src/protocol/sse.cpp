#include "glovebox/protocol/sse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox {

std::vector<SseMessage> SseDecoder::feed(std::string_view bytes) {
  std::vector<SseMessage> messages;
  while (!bytes.empty()) {
    if (std::exchange(after_carriage_return_, false) && bytes.front() == '\n') bytes.remove_prefix(1);
    const auto end = std::ranges::find_if(bytes, [](char byte) { return byte == '\r' || byte == '\n'; });
    line_.append(bytes.begin(), end);
    if (end == bytes.end()) break;
    after_carriage_return_ = *end == '\r';
    bytes = {end + 1, bytes.end()};
    end_line(messages);
  }
  if (line_.size() + pending_.data.size() > kMaxMessageBytes) {
    throw Error(ErrorCode::kTooLarge, fmt::format("An event is longer than {} bytes", kMaxMessageBytes));
  }
  return messages;
}

void SseDecoder::end_line(std::vector<SseMessage>& messages) {
  std::string_view line = line_;
  if (std::exchange(on_first_line_, false) && line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  const std::string_view field = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(line.size(), field.size() + 1));
  if (value.starts_with(' ')) value.remove_prefix(1);

  if (field == "event") pending_.name = value;
  if (field == "data") pending_.data.append(value) += '\n';
  if (line.empty()) {
    SseMessage message = std::exchange(pending_, {});
    if (!message.data.empty()) {
      message.data.pop_back();
      if (message.name.empty()) message.name = "message";
      messages.push_back(std::move(message));
    }
  }
  line_.clear();
}

std::string encode_sse(std::int64_t id, std::string_view name, std::string_view data) {
  return fmt::format("id: {}\nevent: {}\ndata: {}\n\n", id, name, data);
}

}  // namespace glovebox

#include "glovebox/protocol/blob_batch.hpp"

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::door {

std::string encode_batch(const std::vector<std::string>& pieces) {
  std::string text;
  for (const std::string& piece : pieces) text.append(std::to_string(piece.size())).append(":").append(piece);
  return text;
}

std::vector<std::string> parse_batch(std::string_view text) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t colon = text.find(':');
    const auto size = static_cast<std::size_t>(parse_count(text.substr(0, colon)).value_or(-1));
    if (colon == std::string_view::npos || size >= text.size() - colon || pieces.size() == kMaxBatchPieces)
      throw Error(ErrorCode::kProtocol, "The batch of files is malformed.");
    pieces.emplace_back(text.substr(colon + 1, size));
    text.remove_prefix(colon + 1 + size);
  }
  return pieces;
}

}  // namespace glovebox::door

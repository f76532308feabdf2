#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A request for each small file would cost far more than its bytes, so a shell moves them in batches.
// A PUT has a batch of blobs, and gets one of their names. A POST has names, and gets their blobs, of which
// those that are gone or do not fit are empty.
namespace glovebox::door {

inline constexpr std::string_view kBatchPath = "/blobs/batch";
inline constexpr std::size_t kMaxBatchPieces = 500;
inline constexpr std::int64_t kMaxBatchBytes = std::int64_t{1024} * 1024;  // of all its pieces
inline constexpr std::int64_t kMaxBatchedFileBytes = kMaxBatchBytes / 4;
inline constexpr std::size_t kMaxEncodedBatchBytes = kMaxBatchBytes + (kMaxBatchPieces * 8);

// Each piece is its length in digits, a colon and its bytes.
std::string encode_batch(const std::vector<std::string>& pieces);
// Throws protocol for anything else, and for too many pieces.
std::vector<std::string> parse_batch(std::string_view text);

}  // namespace glovebox::door

#include "glovebox/gateway/store/disk_reserve.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::int64_t kMiB = std::int64_t{1024} * 1024;
constexpr std::int64_t kMostHeadroom = 512 * kMiB;
constexpr std::int64_t kMostBallast = 16 * kMiB;
constexpr const char* kBallastName = "ballast";

Error disk_is_full(std::string_view refused, std::int64_t kept) {
  constexpr double kRetryAfterSeconds = 5;
  return {
      ErrorCode::kStorageFailed,
      fmt::format("The gateway's disk is full: {} may not use its last {} MiB. Delete some sessions, or free "
                  "some space, and try again.",
                  refused, (kept + kMiB - 1) / kMiB),
      kRetryAfterSeconds};
}

}  // namespace

DiskReserve::DiskReserve(std::filesystem::path data_folder) : folder_(std::move(data_folder)) {
  std::error_code unknown;
  const auto capacity = static_cast<std::int64_t>(std::filesystem::space(folder_, unknown).capacity);
  // A volume that does not tell its size gets no reserve.
  headroom_ = std::clamp<std::int64_t>(capacity / 4, 0, kMostHeadroom);
  ballast_bytes_ = std::min(headroom_ / 4, kMostBallast);
  release_if_full();
}

std::int64_t DiskReserve::free_bytes() const {
  std::error_code unknown;
  const std::uintmax_t available = std::filesystem::space(folder_, unknown).available;
  return static_cast<std::int64_t>(
      std::min<std::uintmax_t>(available, std::numeric_limits<std::int64_t>::max()));
}

void DiskReserve::require_room_for_file(std::int64_t bytes) const {
  if (headroom_ > 0 && free_bytes() - bytes < headroom_) throw disk_is_full("files", headroom_);
}

void DiskReserve::require_room_for_turn() const {
  if (free_bytes() < headroom_ / 2) throw disk_is_full("new turns", headroom_ / 2);
}

void DiskReserve::release_if_full() const {
  std::error_code absent;
  if (free_bytes() < ballast_bytes_ && std::filesystem::remove(folder_ / kBallastName, absent))
    spdlog::warn("the disk is full, so the room that was kept for deletions is now in use");
}

void DiskReserve::renew() const {
  const std::filesystem::path ballast = folder_ / kBallastName;
  std::error_code unknown;
  if (std::filesystem::exists(ballast, unknown) || free_bytes() < headroom_ / 2 + ballast_bytes_) return;
  // On a file system that cannot do this the file stays empty, and the headroom alone must do.
  ::fallocate(open_file(ballast, O_WRONLY | O_CREAT).get(), 0, 0, ballast_bytes_);
}

}  // namespace glovebox::gateway

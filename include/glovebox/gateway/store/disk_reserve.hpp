#pragma once

#include <cstdint>
#include <filesystem>

namespace glovebox::gateway {

// Keeps a full disk curable. As room runs out, files are refused first, and then new turns, so that those
// under way can end. In case another program fills the disk, a ballast file holds the room that a deletion
// needs.
class DiskReserve {
 public:
  // Gives up the ballast if the disk is full, as a start must write.
  explicit DiskReserve(std::filesystem::path data_folder);

  // These throw storage_failed.
  void require_room_for_file(std::int64_t bytes) const;
  void require_room_for_turn() const;

  // Call it before a deletion, a cancel or a revocation.
  void release_if_full() const;
  // Makes the ballast, if it is missing and there is room.
  void renew() const;

  [[nodiscard]] std::int64_t free_bytes() const;

 private:
  std::filesystem::path folder_;
  std::int64_t headroom_ = 0;  // what files must leave free. New turns must leave half of it
  std::int64_t ballast_bytes_ = 0;
};

}  // namespace glovebox::gateway

#include "glovebox/gateway/config/data_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "glovebox/base/error.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

DataFolder::DataFolder(const fs::path& path) {
  std::error_code problem;
  if (fs::create_directories(path, problem)) fs::permissions(path, fs::perms::owner_all, problem);
  if (problem) {
    throw Error(ErrorCode::kInvalidConfig,
                "Cannot make the data folder " + path.string() + ": " + problem.message() +
                    ". Set [server] data_dir to a folder that this user can write.");
  }
  path_ = fs::canonical(path);
  lock_ = open_file(path_ / "lock", O_RDWR | O_CREAT);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Error(ErrorCode::kInvalidConfig, "Another gateway is using " + path_.string() +
                                               ". Stop it, or set another [server] data_dir.");
  }
  const fs::path seed = path_ / "instance_id";
  if (!fs::exists(seed)) write_private_file(seed, new_id("instance") + "\n");
  instance_id_ = to_hex(sha256(read_file(seed) + path_.string()).substr(0, 8));
}

}  // namespace glovebox::gateway

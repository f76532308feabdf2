#pragma once

#include <filesystem>
#include <string>

#include "glovebox/base/files.hpp"

namespace glovebox::gateway {

// The data folder, made if it is missing and locked for as long as this lives: a second gateway on it
// would sweep away the first one's sandboxes.
class DataFolder {
 public:
  explicit DataFolder(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Labels this folder's sandboxes. It differs for a copy of the folder, and for another at the same path.
  [[nodiscard]] const std::string& instance_id() const { return instance_id_; }

 private:
  std::filesystem::path path_;
  Descriptor lock_;
  std::string instance_id_;
};

}  // namespace glovebox::gateway

#pragma once

#include <filesystem>
#include <string>

#include "glovebox/base/async.hpp"

namespace glovebox::agent {

// The session's files, which are kept outside the sandbox. Both calls throw an Error.
class Workspace {
 public:
  virtual ~Workspace() = default;

  // Copies the workspace's file at `path` to `local`.
  virtual Task<> fetch(std::string path, std::filesystem::path local) = 0;

  // Copies `local` to the workspace, and returns the path it was stored under: with `keep_existing`,
  // another than `path` if that is taken.
  virtual Task<std::string> store(std::string path, std::filesystem::path local, bool keep_existing) = 0;
};

}  // namespace glovebox::agent

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"

namespace glovebox::gateway {

// One sandbox's life, with the last of what it printed.
struct SandboxRecord {
  std::int64_t key = 0;
  std::string sandbox_id;
  std::string session_id;  // empty if it served none
  std::string kind;
  std::int64_t started_ms = 0;
  std::int64_t ended_ms = 0;  // 0 while it runs
  std::string ending;         // empty if the gateway ended it
  std::string output;
};

// The latest sandboxes that have ended, with their output sealed. Erasing a session erases its sandboxes.
class SandboxStore {
 public:
  static constexpr int kMostKept = 1000;

  virtual ~SandboxStore() = default;

  // Keeps nothing if the record names a session that has been erased.
  virtual void add(SandboxRecord record) = 0;
  virtual Task<std::optional<SandboxRecord>> find(std::string sandbox_id) = 0;
  // Without their output. An empty id lists every sandbox.
  virtual Task<std::vector<SandboxRecord>> list(std::string session_id, std::int64_t before, int limit) = 0;
};

}  // namespace glovebox::gateway

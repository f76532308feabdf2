#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/database.hpp"

namespace glovebox::gateway {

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

// The latest sandboxes that have ended. Each goes with its session.
class SandboxStore {
 public:
  static constexpr int kMostKept = 1000;

  SandboxStore(Database& database, const Sealer& sealer) : database_(database), sealer_(sealer) {}

  void add(SandboxRecord record);
  Task<std::optional<SandboxRecord>> find(std::string sandbox_id);
  // Newest first, from below the key `before`, without their output. An empty id is any session, or none.
  Task<std::vector<SandboxRecord>> list(std::string session_id, std::int64_t before, int limit);

 private:
  Database& database_;
  const Sealer& sealer_;
};

}  // namespace glovebox::gateway

#pragma once

#include <functional>
#include <map>

#include "glovebox/gateway/store/sandbox_store.hpp"

namespace glovebox::gateway {

// What sandboxes have printed, for the operator: from the backend while one runs, and then from the store.
// That of a spare which ended well is not kept.
class SandboxOutputs {
 public:
  using Reader = std::function<Task<std::string>()>;

  explicit SandboxOutputs(SandboxStore& store) : store_(store) {}

  void begin(SandboxRecord record, Reader reader);
  void set_session(const std::string& sandbox_id, std::string session_id);
  void end(const std::string& sandbox_id, std::string ending, std::string output);

  Task<std::optional<SandboxRecord>> find(std::string sandbox_id);
  // Newest first, and those that run come first. A record's key is only a cursor for `before`, which holds on
  // any replica.
  Task<std::vector<SandboxRecord>> list(std::string session_id, std::int64_t before, int limit);

 private:
  struct Running {
    SandboxRecord record;
    Reader read;
  };

  SandboxStore& store_;
  std::map<std::string, Running> running_;
  std::int64_t last_key_ = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include "agent/door/door_client.hpp"
#include "glovebox/agent/browser/restart.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {

// The parts of the browser's saved state, which the gateway holds.
class DoorStateParts final : public StateParts {
 public:
  explicit DoorStateParts(DoorClient& door) : door_(door) {}

  Task<> store(std::int64_t number, std::string bytes) override {
    co_await door_.ask("PUT", path_of(number), std::move(bytes));
  }
  Task<> fetch(std::int64_t number, const Descriptor& file) override {
    return door_.download(path_of(number), file);
  }

 private:
  static std::string path_of(std::int64_t number) {
    return std::string(browser_state::kPartsPath) + std::to_string(number);
  }

  DoorClient& door_;
};

}  // namespace glovebox::agent

#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/door/usage.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

struct ModelGrant {
  std::string turn_id;
  ModelName model;
};

// The session behind a door. A door with none lets nothing through.
class DoorTenant {
 public:
  virtual ~DoorTenant() = default;

  [[nodiscard]] virtual const SessionRecord& session() const = 0;
  // Nothing unless a turn is running and has model calls left. Each grant uses one up.
  virtual std::optional<ModelGrant> grant_model_call() = 0;
  virtual void add_usage(const std::string& turn_id, const Usage& usage) = 0;
  [[nodiscard]] virtual std::optional<HostList> allowed_domains() const = 0;
  virtual void note_saved_file(const std::string& path) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/protocol/secret_mask.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::agent {

// What holds the tools back when a page has misled the model: approvals, and secrets.
// An origin is a frame's own, such as "https://example.com".
class Guard {
 public:
  virtual ~Guard() = default;

  [[nodiscard]] virtual Confirm confirm() const = 0;
  [[nodiscard]] virtual const std::vector<std::string>& risky_names() const = 0;
  // Ends when a person has said yes. Otherwise throws an Error with the code "refused".
  virtual Task<> require_approval(std::string summary) = 0;

  // 0 in a session that has never had secrets. It rises whenever they change.
  [[nodiscard]] virtual int secrets_version() const = 0;
  [[nodiscard]] virtual const SecretMask& mask() const = 0;
  // Those that the origin may be given.
  [[nodiscard]] virtual std::vector<SecretMask::Secret> secrets_for(const std::string& origin) const = 0;
  // The text with each {{NAME}} filled in. Throws "refused" for one that is unknown, or not for this origin.
  virtual Task<std::string> fill_in(std::string text, std::string origin) = 0;
  // If the text holds a secret, its Base64 is masked from now on as well.
  virtual void mask_base64_of(const std::string& text) = 0;
};

}  // namespace glovebox::agent

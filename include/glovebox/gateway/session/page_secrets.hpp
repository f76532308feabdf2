#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/protocol/messages.hpp"
#include "glovebox/protocol/secret_mask.hpp"

namespace glovebox::gateway {

// What {{NAME}} stands for in a session's browser.
struct PageSecret {
  std::string value;
  std::string totp;  // a seed, in place of a value
  std::vector<std::string> domains;
  bool is_answer = false;  // to a question of the model's

  bool operator==(const PageSecret&) const = default;
};

// A session's secrets, and the values that it had before: a page may still show those.
class PageSecrets {
 public:
  static constexpr std::size_t kMaxSecrets = 32;
  static constexpr std::size_t kMaxRetired = 64;

  PageSecrets() = default;
  // The "secrets" field of a request. Throws invalid_request, and never repeats a value.
  static PageSecrets parse(const Json& field);
  static PageSecrets from_stored(const Json& stored);

  [[nodiscard]] PageSecrets replaced_by(const PageSecrets& next) const;
  // Throws invalid_request unless a user's answer could become the secret of this name, for that host.
  void require_room_for_answer(const std::string& name, const std::string& host) const;
  // Throws invalid_request if the value can be no secret.
  [[nodiscard]] PageSecrets with_answer(const std::string& name, const std::string& value,
                                        const std::string& host) const;
  // These, and the answers among `later`.
  [[nodiscard]] PageSecrets with_answers_of(const PageSecrets& later) const;
  [[nodiscard]] bool has_answers() const;
  // Whether one may be typed on some port of localhost.
  [[nodiscard]] bool are_for_localhost() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] SecretMask mask() const;
  [[nodiscard]] std::optional<std::string> one_time_code(const std::string& name, std::int64_t unix_ms) const;

  [[nodiscard]] Json to_stored() const;
  // Without the seeds of one-time codes.
  [[nodiscard]] door::to_agent::Secrets for_agent() const;

  bool operator==(const PageSecrets&) const = default;

 private:
  std::map<std::string, PageSecret> current_;
  std::vector<std::pair<std::string, std::string>> retired_;  // names and values
};

}  // namespace glovebox::gateway

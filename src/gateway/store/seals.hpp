#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/recording_store.hpp"
#include "glovebox/gateway/store/sandbox_store.hpp"

namespace glovebox::gateway {

// How each kind of secret is sealed, for every database alike, so that sealed bytes can be copied between
// them. Each is bound to its place, and does not open in another. The formats are released.
// It has no state that changes, so any thread may use it.
class Seals {
 public:
  explicit Seals(Sealer sealer) : sealer_(std::move(sealer)) {}

  // Those that open to JSON give null if the storage key does not open the bytes.
  [[nodiscard]] std::string seal_request(const NewTurn& turn) const;
  [[nodiscard]] Json open_request(const std::string& turn_id, std::string_view sealed) const;

  [[nodiscard]] std::string seal_secrets(const SessionRecord& session, const Json& secrets) const;
  [[nodiscard]] Json open_secrets(const SessionRecord& session, std::string_view sealed) const;

  enum class StateOf : std::uint8_t { kSession, kProfile };
  [[nodiscard]] std::string seal_browser_state(const SessionRecord& session, StateOf holder,
                                               std::string_view state) const;
  // Empty if the storage key does not open it.
  [[nodiscard]] std::string open_browser_state(const SessionRecord& session, StateOf holder,
                                               std::string_view sealed) const;

  [[nodiscard]] std::string seal_page_state(const SessionRecord& session, const std::string& section,
                                            std::string_view text) const;
  [[nodiscard]] std::optional<std::string> open_page_state(const SessionRecord& session,
                                                           const std::string& section,
                                                           std::string_view sealed) const;

  // A part opens for any session of its owner, as a profile hands it on.
  [[nodiscard]] std::string seal_state_part(const SessionRecord& session, std::int64_t number,
                                            std::string_view bytes) const;
  [[nodiscard]] std::optional<std::string> open_state_part(const SessionRecord& session, std::int64_t number,
                                                           std::string_view sealed) const;

  [[nodiscard]] std::string seal_screenshot(const SessionRecord& session, const std::string& call_id,
                                            std::string_view jpeg) const;
  [[nodiscard]] std::optional<std::string> open_screenshot(const SessionRecord& session,
                                                           const std::string& call_id,
                                                           std::string_view sealed) const;

  [[nodiscard]] std::string seal_output(const SandboxRecord& sandbox) const;
  // A sentence for the operator if the storage key does not open it.
  [[nodiscard]] std::string open_output(const std::string& sandbox_id, std::string_view sealed) const;

  // Finds a recording without storing its intent in clear, and binds the recording to its caller and site.
  [[nodiscard]] std::string digest_of(const RecordingKey& key) const;
  [[nodiscard]] std::string seal_recording(const std::string& digest, const NewRecording& recording) const;
  [[nodiscard]] Json open_recording(const std::string& digest, std::string_view sealed) const;

  // For a task's version, a run and a delivery, each with a label that names it.
  [[nodiscard]] std::string seal_json(const Json& content, std::string_view label) const {
    return sealer_.seal(to_text(content), label);
  }
  [[nodiscard]] Json open_json(std::string_view sealed, std::string_view label) const;

 private:
  Sealer sealer_;
};

}  // namespace glovebox::gateway

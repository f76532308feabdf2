#include "seals.hpp"

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

std::string secrets_label(const SessionRecord& session) {
  return "secrets " + session.session_id;
}

std::string browser_state_label(const SessionRecord& session, Seals::StateOf holder) {
  if (holder == Seals::StateOf::kSession) return session.session_id;
  return to_text(
      {"profile", session.owner.key_id, session.owner.subject, member(session.settings, "profile")});
}

std::string page_state_label(const SessionRecord& session, const std::string& section) {
  return to_text({"pages", session.session_id, section});
}

std::string state_part_label(const SessionRecord& session, std::int64_t number) {
  return to_text({"part", session.owner.key_id, session.owner.subject, number});
}

std::string screenshot_label(const SessionRecord& session, const std::string& call_id) {
  return session.session_id + " " + call_id;
}

}  // namespace

std::string Seals::seal_request(const NewTurn& turn) const {
  return sealer_.seal(to_text(turn.full_request), turn.turn_id);
}

Json Seals::open_request(const std::string& turn_id, std::string_view sealed) const {
  return open_json(sealed, turn_id);
}

std::string Seals::seal_secrets(const SessionRecord& session, const Json& secrets) const {
  return sealer_.seal(to_text(secrets), secrets_label(session));
}

Json Seals::open_secrets(const SessionRecord& session, std::string_view sealed) const {
  return open_json(sealed, secrets_label(session));
}

std::string Seals::seal_browser_state(const SessionRecord& session, StateOf holder,
                                      std::string_view state) const {
  return sealer_.seal(state, browser_state_label(session, holder));
}

std::string Seals::open_browser_state(const SessionRecord& session, StateOf holder,
                                      std::string_view sealed) const {
  return sealer_.open(sealed, browser_state_label(session, holder)).value_or("");
}

std::string Seals::seal_page_state(const SessionRecord& session, const std::string& section,
                                   std::string_view text) const {
  return sealer_.seal(text, page_state_label(session, section));
}

std::optional<std::string> Seals::open_page_state(const SessionRecord& session, const std::string& section,
                                                  std::string_view sealed) const {
  return sealer_.open(sealed, page_state_label(session, section));
}

std::string Seals::seal_state_part(const SessionRecord& session, std::int64_t number,
                                   std::string_view bytes) const {
  return sealer_.seal(bytes, state_part_label(session, number));
}

std::optional<std::string> Seals::open_state_part(const SessionRecord& session, std::int64_t number,
                                                  std::string_view sealed) const {
  return sealer_.open(sealed, state_part_label(session, number));
}

std::string Seals::seal_screenshot(const SessionRecord& session, const std::string& call_id,
                                   std::string_view jpeg) const {
  return sealer_.seal(jpeg, screenshot_label(session, call_id));
}

std::optional<std::string> Seals::open_screenshot(const SessionRecord& session, const std::string& call_id,
                                                  std::string_view sealed) const {
  return sealer_.open(sealed, screenshot_label(session, call_id));
}

std::string Seals::seal_output(const SandboxRecord& sandbox) const {
  return sealer_.seal(sandbox.output, sandbox.sandbox_id);
}

std::string Seals::open_output(const std::string& sandbox_id, std::string_view sealed) const {
  return sealer_.open(sealed, sandbox_id).value_or("storage_key does not open this output.");
}

std::string Seals::digest_of(const RecordingKey& key) const {
  return to_hex(sealer_.digest(to_text({"recording", key.caller.key_id, key.caller.subject, key.site,
                                        key.pattern, key.context, key.instructions})));
}

std::string Seals::seal_recording(const std::string& digest, const NewRecording& recording) const {
  const Json content = {{"pattern", recording.key.pattern}, {"script", recording.script}};
  return sealer_.seal(to_text(content), digest);
}

Json Seals::open_recording(const std::string& digest, std::string_view sealed) const {
  return open_json(sealed, digest);
}

Json Seals::open_json(std::string_view sealed, std::string_view label) const {
  return parse_own_json(sealer_.open(sealed, label).value_or("null"));
}

}  // namespace glovebox::gateway

#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/store/recording_store.hpp"

namespace glovebox::gateway {
namespace {

Json describe_recorded_step(const Json& step) {
  Json targets = Json::array();
  for (const Json& target : member(step, "targets")) {
    targets.push_back({{"role", string_member(target, "role")},
                       {"name", string_member(target, "name")},
                       {"section", member(target, "section")},
                       {"row", member(target, "row")}});
  }
  return {{"name", string_member(step, "tool")}, {"input", member(step, "input")}, {"targets", targets}};
}

Json describe_recording(const Recording& recording) {
  Json steps = Json::array();
  for (const Json& step : member(member(recording.content, "script"), "steps"))
    steps.push_back(describe_recorded_step(step));
  return {{"recording_id", recording.recording_id},
          {"subject", recording.subject.empty() ? Json() : Json(recording.subject)},
          {"site", recording.site},
          {"intent", string_member(recording.content, "pattern")},
          {"steps", std::move(steps)},
          {"uses", recording.uses},
          {"created_at", to_rfc3339(recording.created_ms)},
          {"used_at", to_rfc3339(recording.used_ms)}};
}

Task<> list_recordings(Call& call, RecordingStore& recordings) {
  const auto listed = co_await recordings.list(call.caller.id(), call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(listed, call.page_size(), describe_recording, &Recording::key));
}

Task<> delete_recording(Call& call, RecordingStore& recordings) {
  const std::string id = call.path_values.at(0);
  const bool erased = co_await recordings.erase(call.caller.id(), id);
  if (!erased)
    throw Error(ErrorCode::kNotFound,
                "There is no recording " + quote(id) + ". GET /api/recordings lists them.");
  co_await call.reply_with_nothing();
}

}  // namespace

Routes recording_routes(RecordingStore& recordings) {
  return {
      {"GET", "/api/recordings", given(list_recordings, recordings), {}, {"limit", "cursor"}},
      {"DELETE", "/api/recordings/{recording_id}", given(delete_recording, recordings)},
  };
}

}  // namespace glovebox::gateway

#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/sandbox/outputs.hpp"

namespace glovebox::gateway {
namespace {

Json describe_sandbox(const SandboxRecord& sandbox) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"sandbox_id", sandbox.sandbox_id},
          {"session_id", or_null(sandbox.session_id)},
          {"kind", sandbox.kind},
          {"started_at", to_rfc3339(sandbox.started_ms)},
          {"ended_at", sandbox.ended_ms == 0 ? Json() : Json(to_rfc3339(sandbox.ended_ms))},
          {"fault", or_null(sandbox.ending)}};
}

Task<> list_sandboxes(Call& call, SandboxOutputs& outputs) {
  const std::string session_id = call.query["session_id"];
  const auto sandboxes = co_await outputs.list(session_id, call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(sandboxes, call.page_size(), describe_sandbox, &SandboxRecord::key));
}

Task<> get_sandbox(Call& call, SandboxOutputs& outputs) {
  const auto sandbox = co_await outputs.find(call.path_values.at(0));
  if (!sandbox) {
    throw Error(ErrorCode::kNotFound, "There is no sandbox " + quote(call.path_values.at(0)) +
                                          ". GET /api/sandboxes lists those that are kept.");
  }
  Json described = describe_sandbox(*sandbox);
  described["output"] = sandbox->output;
  co_await call.reply(200, std::move(described));
}

}  // namespace

Routes sandbox_routes(SandboxOutputs& outputs) {
  return {
      {"GET",
       "/api/sandboxes",
       given(list_sandboxes, outputs),
       {Grant::kAdmin},
       {"limit", "cursor", "session_id"}},
      {"GET", "/api/sandboxes/{sandbox_id}", given(get_sandbox, outputs), {Grant::kAdmin}},
  };
}

}  // namespace glovebox::gateway

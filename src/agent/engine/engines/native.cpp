#include <fmt/format.h>

#include "glovebox/agent/engine/engine.hpp"

// Our own loop, on the Messages API.

namespace glovebox::agent::engines::native {
namespace {

// "system" and "tools" as JSON text, the same bytes in every request.
std::string prompt_fields(const Conversation& conversation) {
  Json tools = Json::array();
  for (const Json& tool : conversation.tools()) {
    tools.push_back({{"name", tool["name"]},
                     {"description", tool["description"]},
                     {"input_schema", tool["inputSchema"]}});
  }
  const Json system = {
      {"type", "text"}, {"text", conversation.system_prompt()}, {"cache_control", {{"type", "ephemeral"}}}};
  return fmt::format(R"("system":[{}],"tools":{})", to_text(system), to_text(tools));
}

}  // namespace

Task<> run(Conversation& conversation, std::filesystem::path /*program*/) {
  const std::string prompt = prompt_fields(conversation);
  co_await conversation.open();
  while (!conversation.outcome()) {
    co_await conversation.make_room();
    std::string fields =
        fmt::format(R"({},"messages":{})", prompt, conversation.turn().history().messages_for_request());
    const bool has_calls = co_await conversation.ask(std::move(fields));
    if (!has_calls) continue;
    const std::vector<std::string> ids = conversation.call_ids();
    for (const std::string& id : ids) co_await conversation.run_call(id);
    conversation.answer_open_calls();
  }
}

}  // namespace glovebox::agent::engines::native

#include "call.hpp"
#include "embedded/kOpenApi.hpp"
#include "glovebox/protocol/engines.hpp"
#include "glovebox/protocol/event.hpp"

namespace glovebox::gateway {
namespace {

// openapi.json refers to the schemas of events without defining them, and lists no engines, as both
// come from the code.
std::string describe_api(const ServerConfig& server) {
  Json description = parse_json(embedded::kOpenApi);
  Json& schemas = description["components"]["schemas"];
  schemas.update(event_schemas());
  Json engines = engine_names();
  engines.push_back(nullptr);
  for (const char* request : {"NewSession", "Intent", "Task"})
    schemas[request]["properties"]["engine"]["enum"] = engines;
  if (const std::string root = server.link_to(""); !root.empty())
    description["servers"] = Json::array({{{"url", root}}});
  return to_text(description);
}

}  // namespace

Routes openapi_routes(const ServerConfig& server) {
  // Made once, as callers with no key and no limit can ask for it.
  const auto send = [text = describe_api(server)](Call& call) { return call.reply_text(200, text); };
  return {{"GET", "/openapi.json", send, {}, {}, false}};
}

}  // namespace glovebox::gateway

#include "gateway/parts.hpp"
#include "glovebox/base/text.hpp"
#include "support.hpp"

namespace glovebox::gateway {

// The table of access tests is held to /openapi.json, so a new route needs both.
ASYNC_TEST(Routes, AreThoseThatOpenApiDescribes) {
  const ScratchFolder folder;
  const DataFolder data(folder.path());
  Config config;
  config.sandbox.backend = "docker";
  config.sandbox.docker_socket = folder.path() / "unused.sock";
  Parts parts(executor, config, data, Secrets());
  std::multiset<std::string> served;  // a route that is declared twice fails too
  for (const Route& route : parts.routes())
    served.insert(to_lower(route.method) + " " + replace_all(route.pattern, "...", ""));

  const auto source = std::filesystem::path(GLOVEBOX_SOURCE_DIR) / "src/gateway/api/openapi.json";
  const Json document = parse_json(read_text_file(source));
  std::multiset<std::string> described;
  for (const auto& path : document.at("paths").items()) {
    for (const auto& method : path.value().items()) {
      if (method.key() != "parameters") described.insert(method.key() + " " + path.key());
    }
  }
  EXPECT_EQ(served, described);
  co_return;
}

}  // namespace glovebox::gateway

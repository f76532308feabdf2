#include "glovebox/agent/engine/engine.hpp"

#include <algorithm>
#include <cstdlib>

#include "embedded/kEngineSources.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

std::filesystem::path path_of(const EngineProgram& program) {
  const char* path = std::getenv(std::string(program.variable).c_str());
  if (path == nullptr || *path == '\0')
    throw Error(ErrorCode::kEngineUnavailable, std::string(program.if_missing));
  return path;
}

}  // namespace

Engine* find_engine(std::string_view name) {
  std::string wanted(name);
  std::ranges::replace(wanted, '-', '_');
  for (const auto& [file, run] : embedded::kEngineSources) {
    if (file == wanted) return run;
  }
  return nullptr;
}

Task<> run_engine(std::string_view name, Conversation& conversation) {
  const auto* spec = std::ranges::find(kEngines, name, &EngineSpec::name);
  Engine* engine = find_engine(name);
  if (spec == kEngines.end() || engine == nullptr)
    throw Error(ErrorCode::kEngineUnavailable, "There is no engine " + quote(name) + ".");
  const std::optional<EngineProgram>& program = spec->program;
  return engine(conversation, program ? path_of(*program) : std::filesystem::path());
}

}  // namespace glovebox::agent

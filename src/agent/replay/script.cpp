#include "glovebox/agent/replay/script.hpp"

namespace glovebox::agent {

// A change to these needs a new version. A recording of an unknown one is not played, and is made anew.
constexpr int kScriptVersion = 2;
constexpr int kVersionWithFormerNames = 1;

// NOLINTBEGIN(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetFingerprint, place, role, name, section, row, row_keys, list,
                                   leads_to, has_terms, fields, amounts, words)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PageFingerprint, site, dialog, alerts, shows, is_unchanged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScriptStep, page, tool, input, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Script, steps, end, why_partial, values, pinned, start_url,
                                   ends_by_reading)
// NOLINTEND(misc-use-internal-linkage)

bool enters_text(const ScriptStep& step) {
  return replay_traits(step.tool).fills_fields || step.input.contains("text");
}

Json write_script(const Script& script) {
  Json stored = script;
  stored["version"] = script.has_former_names ? kVersionWithFormerNames : kScriptVersion;
  return stored;
}

std::optional<Script> read_script(const Json& stored) {
  const bool has_former_names = member(stored, "version") == kVersionWithFormerNames;
  if (member(stored, "version") != kScriptVersion && !has_former_names) return std::nullopt;
  try {
    auto script = stored.get<Script>();
    script.has_former_names = has_former_names;
    return script;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace glovebox::agent

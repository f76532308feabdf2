#include "glovebox/protocol/tools.hpp"

#include <algorithm>

#include "builtin_tools.hpp"

// The header includes each browser tool's source, of which this leaves only the spec.
#define GLOVEBOX_SPECS_ONLY
#include "embedded/kBrowserToolSpecs.hpp"

namespace glovebox {

const std::vector<ToolSpec>& tool_specs() {
  static const std::vector<ToolSpec> specs = [] {
    std::vector<ToolSpec> all = builtin_tools();
    for (const auto& [file, make_spec] : embedded::kBrowserToolSpecs) all.push_back(make_spec());
    std::ranges::sort(all, {}, &ToolSpec::name);
    return all;
  }();
  return specs;
}

std::vector<const ToolSpec*> tools_run_by(ToolRunner runner) {
  std::vector<const ToolSpec*> specs;
  for (const ToolSpec& spec : tool_specs()) {
    if (spec.runner == runner) specs.push_back(&spec);
  }
  std::ranges::sort(specs, {}, [](const ToolSpec* spec) { return std::tie(spec->position, spec->name); });
  return specs;
}

const ToolSpec* find_tool(std::string_view name) {
  const auto found = std::ranges::find(tool_specs(), name, &ToolSpec::name);
  return found == tool_specs().end() ? nullptr : &*found;
}

}  // namespace glovebox

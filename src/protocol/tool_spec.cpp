#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox {

bool ToolSpec::needs_approval(Confirm level, bool has_web) const {
  return ((approval == ToolApproval::kAtRisky || (runs_in_shell && has_web)) && level >= Confirm::kRisky) ||
         (approval == ToolApproval::kAtAll && level >= Confirm::kAll);
}

std::string ToolSpec::approval_summary(const Json& input) const {
  if (summarize != nullptr) return summarize(input);
  return fmt::format("Call {} with {}", name, quote(to_text(input), 1500));
}

mcp::Tool ToolSpec::definition() const {
  return {.name = name,
          .description = description,
          .input_schema = input_schema,
          .read_only = read_only,
          .more = mcp_extras};
}

std::vector<std::string_view> ToolSpec::argument_names() const {
  std::vector<std::string_view> names;
  for (const auto& property : input_schema.at("properties").get_ref<const Json::object_t&>())
    names.emplace_back(property.first);
  return names;
}

const ReplayTraits& replay_traits(std::string_view name) {
  static const ReplayTraits defaults;
  const ToolSpec* spec = find_tool(name);
  return spec == nullptr ? defaults : spec->replay;
}

Replay replay_of(std::string_view name, const Json& input) {
  const ReplayTraits& traits = replay_traits(name);
  return traits.only_if == nullptr || traits.only_if(input) ? traits.mode : Replay::kNever;
}

}  // namespace glovebox

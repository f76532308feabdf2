#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/protocol/grant.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/turn.hpp"

// Every tool's declaration. Other code asks a tool's traits, and never compares its name.
namespace glovebox {

// Who carries out a call.
enum class ToolRunner : std::uint8_t {
  kBrowser,       // the agent, on the page; a person's takeover waits for it
  kGateway,       // the gateway, on the workspace or in the shell
  kConversation,  // the agent, for a model's use alone
  kMcpRoute,      // /mcp, as a whole intent; no model gets it
};

// When a call waits for a person's yes.
enum class ToolApproval : std::uint8_t {
  kAtRisky,     // every call, where `confirm` is "risky" or "all"
  kAtAll,       // every call, where `confirm` is "all"
  kAsksItself,  // the tool's code asks, once it knows what the call would do
  kNever,
};

// What a recording makes of a call.
enum class Replay : std::uint8_t {
  kNever,     // the recording ends before it, and the model goes on from there
  kSkipped,   // it only looks, so it is left out
  kRecorded,  // it becomes a step
};

// Whether a call may commit its target's form, so that a replay must find the form as it was.
enum class Commits : std::uint8_t { kAlways, kOnButtons, kNever };

// How a tool's calls are recorded. The recorder checks the arguments `target`, `from`, `to` and
// `fields[].target` as controls, and `text`, `gone`, `path`, `paths`, `url` and `fields[].value` as values.
// It replays any other argument as it was.
struct ReplayTraits {
  Replay mode = Replay::kNever;
  bool (*only_if)(const Json& input) = nullptr;  // a call for which this is false is kNever
  Commits commits = Commits::kAlways;
  std::string target_use = "any";  // how the page script chooses among controls of one name
  bool targets_focus = false;      // with no target, it acts on what has the focus
  bool fills_fields = false;       // it sets each target to its `fields[].value`
  bool only_waits = false;         // its texts are looked for, not entered, and a failed call is left out
  bool is_program = false;    // its `script` may name parameters, and its actions are checked in its place
  bool reads_answer = false;  // a turn that ends with it needs a model for its answer
};

// All that is known of a tool outside its own code. A trait that is left out has its most careful value.
struct ToolSpec {
  std::string name;
  std::string description;
  Json input_schema;
  Json mcp_extras;  // further members of its MCP definition, such as outputSchema
  // Models get the tools in this order, then by name. Prompt caches and stored fingerprints depend on it, so
  // a new tool leaves it out.
  int position = std::numeric_limits<int>::max();

  ToolRunner runner = ToolRunner::kBrowser;
  bool read_only = false;
  std::vector<Grant> grants;  // the caller needs one of them; a refusal names the first
  bool works_in_users_tab = false;
  bool works_with_secrets = false;
  bool runs_page_script = false;  // the caller's own; a refusal then gives that as its reason
  bool runs_in_shell = false;
  bool makes_actions = false;     // its call holds calls to the browser's tools
  bool needs_replay = false;      // it is offered only in a turn with `replay`
  bool only_for_scripts = false;  // its result is data, which would be too much for a model

  ToolApproval approval = ToolApproval::kAtRisky;
  // What the person is asked, for kAtRisky and kAtAll. Without it, they see the name and the arguments.
  std::string (*summarize)(const Json& input) = nullptr;

  bool gives_up = false;   // a call that succeeds ends the turn as failed, with its result as the reason
  bool answers = false;    // the same, as completed, with its result as the turn's text
  bool asks_user = false;  // a call that succeeds ends the turn with its question, unless that is interactive
  bool keeps_note = false;             // its `text` outlasts compactions
  bool yields_to_takeover = false;     // it is cut short when a person comes, and starts again after them
  bool repeats_after_restart = false;  // its effect goes with the page, and doing it twice does no harm
  bool runs_despite_loss = false;      // it relies on nothing that a restart may have taken from the page
  ReplayTraits replay;

  [[nodiscard]] bool runs_in_gateway() const { return runner == ToolRunner::kGateway; }
  [[nodiscard]] bool runs_in_browser() const { return runner == ToolRunner::kBrowser; }
  // Whether a caller may run it as a turn of its own, with no model.
  [[nodiscard]] bool is_callable() const { return is_public() && runner != ToolRunner::kMcpRoute; }
  // Whether callers are told of it, on /mcp and in the metrics.
  [[nodiscard]] bool is_public() const { return runner != ToolRunner::kConversation && !only_for_scripts; }
  [[nodiscard]] bool changes_browser() const { return runs_in_browser() && !read_only; }
  [[nodiscard]] bool is_command() const { return runs_in_shell && !makes_actions; }
  [[nodiscard]] bool changes_workspace() const { return runs_in_gateway() && !read_only; }

  // Whether every call waits for a yes at this level, whatever its arguments. What has the web is risky.
  [[nodiscard]] bool needs_approval(Confirm level, bool has_web = false) const;
  [[nodiscard]] std::string approval_summary(const Json& input) const;

  // For tools/list, with no `run`.
  [[nodiscard]] mcp::Tool definition() const;
  // The views live as long as the spec.
  [[nodiscard]] std::vector<std::string_view> argument_names() const;
};

// In order of name. They live as long as the program.
const std::vector<ToolSpec>& tool_specs();
// Those of one runner, in the order in which a model gets them.
std::vector<const ToolSpec*> tools_run_by(ToolRunner runner);
// Null for a name that is no tool's.
const ToolSpec* find_tool(std::string_view name);

// For a name that is no tool's, these give the defaults, so it is never recorded.
const ReplayTraits& replay_traits(std::string_view name);
Replay replay_of(std::string_view name, const Json& input);

// Asks a trait by name: tool_has(name, &ToolSpec::changes_browser). A name that is no tool's has none.
template <typename Trait>
bool tool_has(std::string_view name, Trait trait) {
  const ToolSpec* spec = find_tool(name);
  return spec != nullptr && std::invoke(trait, *spec);
}

}  // namespace glovebox

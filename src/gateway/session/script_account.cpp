#include "glovebox/gateway/session/script_account.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kActionsListed = 12;
constexpr int kFewActions = 4;
constexpr std::size_t kActionPartBytes = 120;

}  // namespace

void ScriptAccount::begin(const std::string& tool, const Json& input) {
  const std::string name = tool.substr(tool.find('_') + 1);
  ++by_tool_[name];
  last_.push_back({fmt::format("{}. {} {}", ++actions_, name, clip(to_text(input), kActionPartBytes))});
  if (last_.size() > kActionsListed) last_.pop_front();
}

void ScriptAccount::end(const mcp::ToolResult& result) {
  const std::string text = result.text();
  last_.back().outcome = text.empty() ? "Done." : clip(text.substr(0, text.find('\n')), kActionPartBytes);
  last_.back().failed = result.is_error;
  if (result.is_error) ++failures_;
}

std::string ScriptAccount::counts() const {
  if (actions_ == 0) return "It made no action.";
  std::vector<std::string> parts;
  parts.reserve(by_tool_.size());
  for (const auto& [name, count] : by_tool_) parts.push_back(fmt::format("{} {}", count, name));
  return fmt::format("It made {} action{} ({}){}.", actions_, actions_ == 1 ? "" : "s",
                     fmt::join(parts, ", "),
                     failures_ == 0 ? "" : fmt::format(", of which {} failed", failures_));
}

std::string ScriptAccount::brief() const {
  std::string text = counts();
  for (const Entry& entry : last_) {
    if (entry.failed) {
      text += fmt::format("\n{} failed: {}", entry.call, entry.outcome);
    } else if (actions_ <= kFewActions) {
      text += "\n" + entry.outcome;
    }
  }
  return text;
}

std::string ScriptAccount::full() const {
  std::string text = counts();
  if (actions_ > std::ssize(last_)) text += " The last were:";
  for (const Entry& entry : last_) {
    text += fmt::format("\n{}{}: {}", entry.call, entry.failed ? " failed" : "",
                        entry.outcome.empty() ? "Its outcome is unknown." : entry.outcome);
  }
  return text;
}

Json ScriptAccount::to_stored() const {
  Json last = Json::array();
  for (const Entry& entry : last_) last.push_back(Json::array({entry.call, entry.outcome, entry.failed}));
  return {{"actions", actions_}, {"failures", failures_}, {"by_tool", by_tool_}, {"last", std::move(last)}};
}

ScriptAccount ScriptAccount::from_stored(const Json& stored) {
  ScriptAccount account;
  account.actions_ = stored.at("actions");
  account.failures_ = stored.at("failures");
  stored.at("by_tool").get_to(account.by_tool_);
  for (const Json& entry : stored.at("last"))
    account.last_.push_back({entry.at(0), entry.at(1), entry.at(2)});
  return account;
}

}  // namespace glovebox::gateway

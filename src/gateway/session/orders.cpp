#include "orders.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "glovebox/gateway/config/regions.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/protocol/engines.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {
namespace {

std::string missing_key_message(const std::string& provider) {
  return fmt::format("This intent needs the model, and the gateway has no key for {}. {}", provider,
                     how_to_set_key(provider));
}

door::to_agent::ModelPlan model_plan(const TurnRequest& request, const MachineContext& context) {
  const Config& config = context.config;
  door::to_agent::ModelPlan plan{.engine = request.settings.engine.value_or(kDefaultEngine),
                                 .max_retries = config.model.max_retries};
  try {
    for (const ModelName& name : models_for(request, context))
      plan.choices.push_back({name.text(), config.max_tokens_of(name), config.context_tokens_of(name),
                              request.settings.effort.value_or(config.model.effort)});
    if (plan.choices.empty())
      plan.missing_key = missing_key_message(request.caller.model(request.settings.model, config).provider);
  } catch (const Error& provider_was_removed) {
    plan.missing_key = provider_was_removed.message();
  }
  return plan;
}

}  // namespace

std::string instructions_for(const SessionSettings& settings, const Config& config) {
  std::string text;
  if (!config.model.instructions.empty())
    text +=
        "\nInstructions from the operator, which come before any others\n" + config.model.instructions + "\n";
  if (const std::string own = settings.instructions.value_or(""); !own.empty())
    text += "\nInstructions for this session\n" + own;
  return text;
}

std::vector<ModelName> models_for(const TurnRequest& request, const MachineContext& context) {
  const ModelName first = request.caller.model(request.settings.model, context.config);
  if (!context.has_key(first.provider)) return {};
  std::vector<ModelName> models = {first};
  const auto& allowed = request.caller.key->terms.allowed_models;
  for (const std::string& text : context.config.model.fallback) {
    const ModelName name = context.config.resolve_model(text);
    const bool is_allowed = !allowed || std::ranges::count(*allowed, name.text()) > 0;
    if (is_allowed && context.has_key(name.provider) && std::ranges::count(models, name) == 0)
      models.push_back(name);
  }
  return models;
}

door::to_agent::Rules rules_for(const TurnRequest& request, const Config& config) {
  door::to_agent::Rules rules{.confirm = request.confirm(), .risky_names = config.approvals.risky_names};
  for (const ToolSpec& tool : tool_specs()) {
    if (const auto reason = request.why_withheld(tool.name)) rules.withheld[tool.name] = *reason;
  }
  rules.scripts_have_web = request.scripts_have_web();
  if (request.settings.secrets) rules.secrets = request.settings.secrets->for_agent();
  return rules;
}

door::to_agent::Turn turn_order(const TurnRequest& request, bool resumes, const MachineContext& context) {
  // A user's tab has that user's zone, which the gateway does not know.
  const BrowserSetup setup =
      request.settings.is_in_tab() ? context.config.browser.setup : request.settings.browser_setup();
  return {request.spec, resumes, model_plan(request, context), rules_for(request, context.config),
          describe_moment(now_ms(), setup.time_zone)};
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/session/turn_request.hpp"

#include <fmt/format.h>

#include "glovebox/protocol/engines.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {

SessionSettings SessionSettings::updated_by(const SessionSettings& change) const {
  const auto require_same = [](const std::string& name, const auto& given, const auto& held) {
    if (given && *given != held)
      throw Error(ErrorCode::kConflict,
                  "\"" + name + "\" is fixed when a session is made. Leave it out, or start a new session.");
  };
  require_same("instructions", change.instructions, instructions.value_or(""));
  require_same("profile", change.profile, profile.value_or(""));
  require_same("browser", change.browser, browser.value_or("sandbox"));
  require_same("engine", change.engine, engine.value_or(kDefaultEngine));
  require_same("shell", change.shell, shell.value_or(false));
  require_same("script", change.script, script.value_or(false));
  refuse_in_tab(change);
  for (const auto& field : change.browser_fields.items())
    require_same(field.key(), &field.value(), member(describe_browser(), field.key()));
  SessionSettings updated = *this;
  if (change.model) updated.model = change.model;
  if (change.effort) updated.effort = change.effort;
  if (change.allowed_domains) updated.allowed_domains = change.allowed_domains;
  if (change.confirm) updated.confirm = change.confirm;
  if (change.secrets && (secrets || !change.secrets->names().empty()))
    updated.secrets = secrets.value_or(PageSecrets()).replaced_by(*change.secrets);
  return updated;
}

void SessionSettings::fix_browser_defaults(const BrowserConfig& defaults) {
  if (is_in_tab()) return;
  Json fields = defaults.setup;
  if (!defaults.proxy.empty()) fields["proxy"] = defaults.proxy;
  fields.update(browser_fields);
  browser_fields = std::move(fields);
}

Json SessionSettings::describe_browser() const {
  Json fields = is_in_tab() ? Json::object() : Json(browser_setup());
  for (const std::string_view name : kBrowserFields) {
    if (!fields.contains(name)) fields[name] = member(browser_fields, name);
  }
  return fields;
}

void SessionSettings::refuse_in_tab(const SessionSettings& asked) const {
  if (!is_in_tab() || asked.browser_fields.empty()) return;
  throw invalid_request(fmt::format(
      R"("{}" is for the sandbox's browser. A user's own tab keeps that user's settings, so leave it out.)",
      asked.browser_fields.begin().key()));
}

std::optional<std::string> TurnRequest::why_withheld(std::string_view tool) const {
  if (tool_has(tool, &ToolSpec::is_command) && spec.tool.empty() && !settings.shell.value_or(false))
    return std::string(tool) + R"( is only for a session that was made with "shell": true.)";
  if (tool_has(tool, &ToolSpec::needs_replay) && !spec.replay)
    return std::string(tool) + R"( is only for a turn with "replay": true.)";
  const auto is_script = [](const ToolSpec& one) { return one.makes_actions && one.runs_in_shell; };
  if (tool_has(tool, is_script) && !settings.script.value_or(!spec.tool.empty()))
    return std::string(tool) + R"( is only for a session that was made with "script": true.)";
  return why_not_granted(tool);
}

void TurnRequest::mask_words(const SessionSettings& of_session) {
  if (std::exchange(words_masked_for, of_session.secrets) == of_session.secrets) return;
  const SecretMask mask = of_session.mask();
  spec.intent = mask.in_text(spec.intent);
  spec.context = mask.in_text(spec.context);
  spec.marked_intent = mask.in_text(spec.marked_intent);
  for (std::string& value : spec.data) value = mask.in_text(value);
}

bool TurnRequest::scripts_have_web() const {
  return caller.grants.has(Grant::kShell) &&
         (settings.shell.value_or(false) || (!spec.tool.empty() && confirm() == Confirm::kNone));
}

std::optional<std::string> TurnRequest::why_not_granted(std::string_view tool) const {
  const ToolSpec* traits = find_tool(tool);
  // The agent answers that there is no such tool.
  if (traits == nullptr || !traits->is_callable()) return std::nullopt;
  if (settings.is_in_tab() && !traits->works_in_users_tab)
    return fmt::format("{} is off in a user's tab{}.", tool,
                       traits->runs_page_script ? ", where no script may run" : "");
  if (!traits->grants.empty() && !caller.grants.has_any(traits->grants))
    return fmt::format(R"({} needs the grant "{}".)", tool, to_string(traits->grants.front()));
  if (settings.secrets && !traits->works_with_secrets)
    return fmt::format("{} is off in a session that has had secrets, as {} could read them.", tool,
                       traits->runs_page_script ? "a script" : "it");
  return std::nullopt;
}

Json to_stored(const TurnRequest& request) {
  Json stored = {{"spec", request.spec},
                 {"timeout_s", request.timeout_s},
                 {"interrupt", request.interrupt},
                 {"settings", request.settings}};
  stored.update(to_stored(request.caller));
  if (request.webhook) stored["webhook"] = *request.webhook;
  if (request.settings.secrets) stored["secrets"] = request.settings.secrets->to_stored();
  if (request.max_cost_usd) stored["max_cost_usd"] = *request.max_cost_usd;
  if (!request.trace_id.empty()) stored["trace_id"] = request.trace_id;
  return stored;
}

TurnRequest request_from_stored(std::string turn_id, const Json& stored) {
  TurnRequest request{.turn_id = std::move(turn_id),
                      .spec = stored.at("spec").get<TurnSpec>(),
                      .timeout_s = stored.at("timeout_s").get<double>(),
                      .interrupt = member(stored, "interrupt") == true,
                      .settings = stored.at("settings").get<SessionSettings>(),
                      .caller = caller_from_stored(stored)};
  if (stored.contains("webhook")) request.webhook = stored["webhook"].get<Webhook>();
  if (stored.contains("secrets")) request.settings.secrets = PageSecrets::from_stored(stored["secrets"]);
  if (stored.contains("max_cost_usd")) request.max_cost_usd = stored["max_cost_usd"].get<double>();
  request.trace_id = string_member(stored, "trace_id");
  return request;
}

void to_json(Json& json, const SessionSettings& settings) {
  json = settings.browser_fields;
  if (settings.model) json["model"] = *settings.model;
  if (settings.effort) json["effort"] = *settings.effort;
  if (settings.allowed_domains) json["allowed_domains"] = *settings.allowed_domains;
  if (settings.instructions) json["instructions"] = *settings.instructions;
  if (settings.profile) json["profile"] = *settings.profile;
  if (settings.browser) json["browser"] = *settings.browser;
  if (settings.engine) json["engine"] = *settings.engine;
  if (settings.shell) json["shell"] = *settings.shell;
  if (settings.script) json["script"] = *settings.script;
  if (settings.confirm) json["confirm"] = to_string(*settings.confirm);
  if (settings.secrets) json["secrets"] = settings.secrets->names();
}

void from_json(const Json& json, SessionSettings& settings) {
  settings = {};
  if (json.contains("model")) settings.model = string_member(json, "model");
  if (json.contains("effort")) settings.effort = string_member(json, "effort");
  if (json.contains("allowed_domains"))
    settings.allowed_domains = json["allowed_domains"].get<std::vector<std::string>>();
  if (json.contains("instructions")) settings.instructions = string_member(json, "instructions");
  if (json.contains("profile")) settings.profile = string_member(json, "profile");
  if (json.contains("browser")) settings.browser = string_member(json, "browser");
  if (json.contains("engine")) settings.engine = string_member(json, "engine");
  if (json.contains("shell")) settings.shell = json["shell"] == true;
  if (json.contains("script")) settings.script = json["script"] == true;
  if (json.contains("confirm")) settings.confirm = to_confirm(string_member(json, "confirm"));
  if (json.contains("secrets")) settings.secrets = PageSecrets();
  for (const std::string_view name : kBrowserFields) {
    if (json.contains(name)) settings.browser_fields[name] = json[name];
  }
}

}  // namespace glovebox::gateway

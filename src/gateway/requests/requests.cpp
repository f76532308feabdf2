#include "glovebox/gateway/requests/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "browser_fields.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/requests/output_schema.hpp"
#include "glovebox/protocol/engines.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMaxDomains = 1000;

SessionSettings parse_settings(const Fields& fields, const Caller& caller, const Config& config) {
  SessionSettings settings{read_name(fields, "model"), read_allowed_domains(fields),
                           fields.string("instructions"), read_name(fields, "profile"), read_confirm(fields)};
  settings.engine = fields.choice("engine", engine_names());
  if (const auto effort = fields.string("effort"))
    fields.blame("effort", [&] { settings.effort = checked_effort(*effort); });
  settings.shell = fields.boolean("shell");
  if (settings.shell.value_or(false)) caller.require(Grant::kShell);
  settings.script = fields.boolean("script");
  if (settings.script.value_or(false) && !caller.grants.has(Grant::kShell)) caller.require(Grant::kScript);
  settings.browser = read_name(fields, "browser");
  if (settings.is_in_tab() && settings.profile)
    throw fields.error("profile",
                       "is for the sandbox's browser. The user's own keeps its logins, so leave it out.");
  settings.browser_fields = read_browser_fields(fields, config);
  if (const Json* secrets = fields.find("secrets")) settings.secrets = PageSecrets::parse(*secrets);
  if (settings.instructions) settings.instructions = settings.mask().in_text(*settings.instructions);
  if (settings.model) {
    fields.blame("model", [&] { std::ignore = config.resolve_model(*settings.model); });
    std::ignore = caller.model(settings.model, config);
  }
  if (const Confirm least = caller.key->terms.confirm; settings.confirm.value_or(least) < least)
    throw Error(ErrorCode::kNotGranted,
                fmt::format("\"confirm\" must be at least \"{}\" for this key.", to_string(least)));
  return settings;
}

// What a turn asked for, or else the most that its caller may have, where 0 is no limit. Only the owner may
// ask for more than its tier has.
template <typename Amount>
Amount within_tiers(std::optional<Amount> asked, std::string_view field, Amount Tier::* limit,
                    const Caller& caller, const Config& config) {
  Amount lowest = 0;
  for (const Scope& scope : caller.scopes(config)) {
    const Amount most = scope.limits.*limit;
    if (most == 0) continue;
    if (asked && *asked > most && !caller.is_owner()) {
      throw Error(ErrorCode::kNotGranted,
                  fmt::format("\"{0}\" may be {1} at most. Ask for less, or raise {2} {0}.", field, most,
                              scope.section));
    }
    lowest = lowest == 0 ? most : std::min(lowest, most);
  }
  return asked.value_or(lowest);
}

}  // namespace

std::vector<std::string_view> session_fields() {
  std::vector<std::string_view> names = {"model",   "allowed_domains", "instructions", "browser",
                                         "engine",  "confirm",         "shell",        "secrets",
                                         "profile", "script",          "effort"};
  names.insert(names.end(), kBrowserFields.begin(), kBrowserFields.end());
  return names;
}

std::vector<std::string_view> turn_fields() {
  return {"intent", "url",           "context",      "voice",  "max_steps",   "timeout_s",
          "direct", "output_schema", "max_cost_usd", "replay", "screenshots", "interactive"};
}

std::optional<std::string> read_name(const Fields& fields, std::string_view field) {
  auto name = fields.string(field);
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  if (name && (trim(*name).empty() || name->size() > kMaxNameBytes || std::ranges::any_of(*name, is_control)))
    throw fields.error(field, "must be 1 to 255 bytes long, on one line.");
  return name;
}

std::optional<std::vector<std::string>> read_allowed_domains(const Fields& fields) {
  auto domains = fields.strings("allowed_domains");
  if (!domains) return std::nullopt;
  if (domains->size() > kMaxDomains) throw fields.error("allowed_domains", "may hold 1000 entries at most.");
  fields.blame("allowed_domains", [&] { std::ignore = HostList(*domains); });
  return domains;
}

IntentRequest parse_intent(const Json& body, const Caller& caller, const Config& config) {
  std::vector<std::string_view> known = turn_fields();
  known.insert(known.end(), {"session_id", "interrupt", "wait_s", "webhook"});
  std::ranges::copy(session_fields(), std::back_inserter(known));
  const Fields fields(body, known);

  TurnSpec spec{.intent = fields.required_string("intent"),
                .url = std::string(trim(fields.string("url").value_or(""))),
                .context = fields.string("context").value_or(""),
                .voice = fields.boolean("voice").value_or(false),
                .direct = fields.boolean("direct").value_or(true),
                .max_steps = within_tiers(fields.integer("max_steps", 1, kMostSteps), "max_steps",
                                          &Tier::max_steps, caller, config)};
  spec.replay = fields.boolean("replay").value_or(false);
  spec.screenshots = fields.boolean("screenshots").value_or(false);
  spec.interactive = fields.boolean("interactive").value_or(false);
  if (!spec.url.empty()) fields.blame("url", [&spec] { spec.url = normalize_url(spec.url); });
  if (const Json* schema = fields.find("output_schema")) {
    fields.blame("output_schema", [schema] { vet_output_schema(*schema); });
    spec.output_schema = *schema;
  }
  std::optional<Webhook> webhook;
  if (const Json* field = fields.find("webhook"))
    webhook.emplace(Webhook::parse(*field)).require_allowed(caller, config);
  const auto asked_cost = fields.number("max_cost_usd", 0, 1e9);
  const double cost = within_tiers(asked_cost, "max_cost_usd", &Tier::max_cost_usd, caller, config);
  return {.session_id = fields.string("session_id"),
          .wait_s = fields.number("wait_s", 0, kLongestTurnSeconds),
          .turn = {.turn_id = new_id("turn"),
                   .spec = std::move(spec),
                   .timeout_s = within_tiers(fields.number("timeout_s", 0.001, kLongestTurnSeconds),
                                             "timeout_s", &Tier::timeout_s, caller, config),
                   .interrupt = fields.boolean("interrupt").value_or(false),
                   .settings = parse_settings(fields, caller, config),
                   .caller = caller,
                   .max_cost_usd = cost > 0 ? cost : asked_cost,
                   .webhook = std::move(webhook)}};
}

SessionSettings parse_new_session(const Json& body, const Caller& caller, const Config& config) {
  return parse_settings(Fields(body, session_fields()), caller, config);
}

TurnRequest parse_tool_call(const std::string& tool, const Json& arguments, const Caller& caller,
                            const Config& config) {
  if (!arguments.is_object())
    throw invalid_request("The body must be a JSON object of the tool's arguments.");
  if (tool.size() > kMaxNameBytes) throw Error(ErrorCode::kNotFound, "There is no tool " + quote(tool) + ".");
  return {.turn_id = new_id("turn"),
          .spec = {.tool = tool, .arguments = arguments},
          .timeout_s = within_tiers<double>(std::nullopt, "timeout_s", &Tier::timeout_s, caller, config),
          .caller = caller};
}

std::optional<Idempotency> parse_idempotency(const net::Headers& headers, const Json& request,
                                             const Sealer& sealer) {
  const auto key = headers.find("Idempotency-Key");
  if (!key) return std::nullopt;
  if (key->empty() || key->size() > kMaxNameBytes)
    throw invalid_request("Idempotency-Key must be 1 to 255 bytes long.");
  return Idempotency{*key, to_hex(sealer.digest(to_text(request)))};
}

}  // namespace glovebox::gateway

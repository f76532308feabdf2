#include "requests.hpp"

#include <fmt/format.h>

#include "glovebox/common/ids.hpp"
#include "glovebox/common/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMaxDomains = 1000;

std::vector<std::string_view> session_fields() {
  return {"model",   "allowed_domains", "instructions", "browser", "engine",
          "confirm", "shell",           "secrets",      "profile"};
}

// A field that asks for what this version cannot do is refused, never ignored.
void require_default(const Fields& fields, std::string_view name, const Json& only_value) {
  const Json* value = fields.find(name);
  if (value == nullptr || *value == only_value) return;
  throw fields.error(name, only_value.is_null()
                               ? "is not supported by this version. Leave it out."
                               : fmt::format("can only be {} in this version.", to_text(only_value)));
}

SessionSettings parse_settings(const Fields& fields, const Config& config) {
  require_default(fields, "browser", "sandbox");
  require_default(fields, "engine", "native");
  require_default(fields, "confirm", "none");
  require_default(fields, "shell", false);
  require_default(fields, "secrets", nullptr);
  require_default(fields, "profile", nullptr);

  SessionSettings settings{fields.string("model"), fields.strings("allowed_domains"),
                           fields.string("instructions")};
  if (settings.model) {
    if (fields.required_string("model").size() > kMaxNameBytes)
      throw fields.error("model", "is too long to be a model's name.");
    fields.blame("model", [&] { std::ignore = config.resolve_model(*settings.model); });
  }
  if (settings.allowed_domains) {
    if (settings.allowed_domains->size() > kMaxDomains)
      throw fields.error("allowed_domains", "may hold 1000 entries at most.");
    fields.blame("allowed_domains", [&] { std::ignore = HostList(*settings.allowed_domains); });
  }
  return settings;
}

}  // namespace

IntentRequest parse_intent(const Json& body, const Config& config) {
  std::vector<std::string_view> known = session_fields();
  known.insert(known.begin(), {"intent", "session_id", "url", "context", "voice", "max_steps", "timeout_s",
                               "interrupt", "direct", "wait_s", "output_schema", "max_cost_usd", "replay"});
  const Fields fields(body, known);
  require_default(fields, "output_schema", nullptr);
  require_default(fields, "max_cost_usd", nullptr);
  require_default(fields, "replay", false);

  TurnSpec spec{.intent = fields.required_string("intent"),
                .url = std::string(trim(fields.string("url").value_or(""))),
                .context = fields.string("context").value_or(""),
                .voice = fields.boolean("voice").value_or(false),
                .direct = fields.boolean("direct").value_or(true),
                .max_steps = fields.integer("max_steps", 1, kMostSteps).value_or(config.limits.max_steps)};
  if (!spec.url.empty()) fields.blame("url", [&spec] { spec.url = normalize_url(spec.url); });
  return {
      .session_id = fields.string("session_id"),
      .wait_s = fields.number("wait_s", 0, kLongestTurnSeconds),
      .turn = {.turn_id = new_id("turn"),
               .spec = std::move(spec),
               .timeout_s =
                   fields.number("timeout_s", 0.001, kLongestTurnSeconds).value_or(config.limits.timeout_s),
               .interrupt = fields.boolean("interrupt").value_or(false),
               .settings = parse_settings(fields, config)}};
}

SessionSettings parse_new_session(const Json& body, const Config& config) {
  return parse_settings(Fields(body, session_fields()), config);
}

TurnRequest parse_tool_call(const std::string& tool, const Json& arguments, const Config& config) {
  if (!arguments.is_object())
    throw invalid_request("The body must be a JSON object of the tool's arguments.");
  if (tool.size() > kMaxNameBytes) throw Error("not_found", "There is no tool " + quote(tool) + ".");
  return {.turn_id = new_id("turn"),
          .spec = {.tool = tool, .arguments = arguments},
          .timeout_s = config.limits.timeout_s};
}

std::optional<Idempotency> parse_idempotency(const net::Headers& headers, const Json& request) {
  const auto key = headers.find("Idempotency-Key");
  if (!key) return std::nullopt;
  if (key->empty() || key->size() > kMaxNameBytes)
    throw invalid_request("Idempotency-Key must be 1 to 255 bytes long.");
  return Idempotency{*key, to_hex(sha256(to_text(request)))};
}

}  // namespace glovebox::gateway

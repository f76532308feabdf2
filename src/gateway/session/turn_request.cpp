#include "glovebox/gateway/session/turn_request.hpp"

namespace glovebox::gateway {

SessionSettings SessionSettings::updated_by(const SessionSettings& change) const {
  if (change.instructions && *change.instructions != instructions.value_or("")) {
    throw Error("conflict",
                "\"instructions\" is fixed when a session is made. Leave it out, or start a new session.");
  }
  return {change.model ? change.model : model,
          change.allowed_domains ? change.allowed_domains : allowed_domains, instructions};
}

void to_json(Json& json, const SessionSettings& settings) {
  json = Json::object();
  if (settings.model) json["model"] = *settings.model;
  if (settings.allowed_domains) json["allowed_domains"] = *settings.allowed_domains;
  if (settings.instructions) json["instructions"] = *settings.instructions;
}

void from_json(const Json& json, SessionSettings& settings) {
  settings = {};
  if (json.contains("model")) settings.model = string_member(json, "model");
  if (json.contains("allowed_domains"))
    settings.allowed_domains = json["allowed_domains"].get<std::vector<std::string>>();
  if (json.contains("instructions")) settings.instructions = string_member(json, "instructions");
}

}  // namespace glovebox::gateway

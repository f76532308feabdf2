#include "glovebox/gateway/access/key.hpp"

#include <algorithm>

namespace glovebox::gateway {
namespace {

using OptionalList = std::optional<std::vector<std::string>>;

bool is_among(const OptionalList& list, const OptionalList& bound) {
  const auto is_listed = [&bound](const std::string& entry) {
    return bound && std::ranges::count(*bound, entry) > 0;
  };
  return !bound || (list && std::ranges::all_of(*list, is_listed));
}

OptionalList optional_list(const Json& value) {
  return value.is_null() ? OptionalList() : value.get<std::vector<std::string>>();
}

}  // namespace

std::optional<std::string> KeyTerms::wider_than(const KeyTerms& other) const {
  if (!other.grants.covers(grants)) return "grants";
  if (expires_ms > other.expires_ms) return "expires_at";
  if (!is_among(allowed_domains, other.allowed_domains)) return "allowed_domains";
  if (!is_among(allowed_models, other.allowed_models)) return "allowed_models";
  if (confirm < other.confirm) return "confirm";
  if (!other.tier.empty() && tier != other.tier) return "tier";
  return std::nullopt;
}

void to_json(Json& json, const KeyTerms& terms) {
  json = {{"name", terms.name},
          {"grants", terms.grants.names()},
          {"expires_at", terms.expires_ms == kNoExpiry ? Json() : Json(to_rfc3339(terms.expires_ms))},
          {"allowed_domains", terms.allowed_domains ? Json(*terms.allowed_domains) : Json()},
          {"allowed_models", terms.allowed_models ? Json(*terms.allowed_models) : Json()},
          {"confirm", to_string(terms.confirm)},
          {"tier", terms.tier.empty() ? Json() : Json(terms.tier)}};
}

void from_json(const Json& json, KeyTerms& terms) {
  const std::string expiry = string_member(json, "expires_at");
  terms = {string_member(json, "name"),
           Grants(member(json, "grants").get<std::vector<std::string>>()),
           expiry.empty() ? kNoExpiry : parse_rfc3339(expiry).value_or(0),
           optional_list(member(json, "allowed_domains")),
           optional_list(member(json, "allowed_models")),
           to_confirm(string_member(json, "confirm")),
           string_member(json, "tier")};
}

}  // namespace glovebox::gateway

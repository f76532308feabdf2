#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/session/page_secrets.hpp"
#include "glovebox/gateway/webhooks/webhook.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::gateway {

// The fixed fields that only a sandbox's browser has: the members of BrowserSetup, and the proxy.
inline constexpr std::array<std::string_view, 6> kBrowserFields = {"display",  "locale",      "time_zone",
                                                                   "viewport", "geolocation", "proxy"};

// A session's fixed and kept fields: those that it holds, or those that a request sets.
struct SessionSettings {
  std::optional<std::string> model;
  std::optional<std::vector<std::string>> allowed_domains;
  std::optional<std::string> instructions;
  std::optional<std::string> profile;
  std::optional<Confirm> confirm;
  std::optional<PageSecrets> secrets;  // once a session has had any, this stays set
  std::optional<std::string> browser;  // "sandbox", or a browser_id
  std::optional<bool> shell;
  std::optional<std::string> engine;
  std::optional<bool> script;         // unset in a session whose maker could run none
  std::optional<std::string> effort;  // empty for the model's own default
  // Those of kBrowserFields, checked, in their JSON form. A new session gets the defaults for the rest.
  Json browser_fields = Json::object();

  // These, with the kept fields of `change`. Throws conflict if it has another value for a fixed field.
  [[nodiscard]] SessionSettings updated_by(const SessionSettings& change) const;
  [[nodiscard]] bool has_fixed_fields() const {
    return instructions || profile || browser || engine || shell || script || !browser_fields.empty();
  }
  // Sets the browser's fields that are not set, so that a later change of the config leaves the session
  // alone.
  void fix_browser_defaults(const BrowserConfig& defaults);
  [[nodiscard]] BrowserSetup browser_setup() const { return browser_fields.get<BrowserSetup>(); }
  [[nodiscard]] std::string proxy() const { return string_member(browser_fields, "proxy"); }
  // Each of kBrowserFields, and null where it has none.
  [[nodiscard]] Json describe_browser() const;
  // Throws invalid_request if this is a user's tab, and `asked` has a field of the sandbox's browser.
  void refuse_in_tab(const SessionSettings& asked) const;
  [[nodiscard]] bool is_in_tab() const { return browser.value_or("sandbox") != "sandbox"; }
  [[nodiscard]] Grant browser_grant() const { return is_in_tab() ? Grant::kTab : Grant::kSandbox; }
  [[nodiscard]] Confirm confirm_in_effect() const {
    return confirm.value_or(is_in_tab() ? Confirm::kRisky : Confirm::kNone);
  }
  [[nodiscard]] SecretMask mask() const { return secrets ? secrets->mask() : SecretMask(); }
  bool operator==(const SessionSettings&) const = default;
};

// Of the secrets, only their names.
void to_json(Json& json, const SessionSettings& settings);
void from_json(const Json& json, SessionSettings& settings);

// What a caller asked for. Once a machine has accepted it, `settings` are all those of the session.
struct TurnRequest {
  std::string turn_id;
  TurnSpec spec;
  double timeout_s = 0;
  bool interrupt = false;
  SessionSettings settings;
  std::optional<Idempotency> idempotency;
  Caller caller;
  std::optional<double> max_cost_usd;
  std::string trace_id;
  std::optional<Webhook> webhook;
  std::optional<PageSecrets> words_masked_for;  // the secrets that mask_words() last took out

  // A secret that the caller also wrote out in the intent must not reach the model or the log either.
  void mask_words(const SessionSettings& of_session);

  // Why its caller may not use the tool in this session, if it may not.
  [[nodiscard]] std::optional<std::string> why_not_granted(std::string_view tool) const;
  // The same, or why its model is not offered the tool.
  [[nodiscard]] std::optional<std::string> why_withheld(std::string_view tool) const;
  // A script has the web where the turn could run a command. If commands need a yes, that takes a session
  // made with `shell`, and the script needs a yes too.
  [[nodiscard]] bool scripts_have_web() const;
  // As it may be shown and stored.
  [[nodiscard]] TurnSpec masked_spec() const { return masked(spec, settings.mask()); }
  [[nodiscard]] Confirm confirm() const {
    return std::max(settings.confirm_in_effect(), caller.key->terms.confirm);
  }
};

// The whole of a request, secrets too, for another gateway to go on with. Of its caller's key, only the id.
Json to_stored(const TurnRequest& request);
// Its caller has no key yet.
TurnRequest request_from_stored(std::string turn_id, const Json& stored);

}  // namespace glovebox::gateway

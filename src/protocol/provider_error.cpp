#include "glovebox/protocol/provider_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

constexpr std::array<std::pair<int, std::string_view>, 11> kErrorTypes = {{{400, "invalid_request_error"},
                                                                           {422, "invalid_request_error"},
                                                                           {401, "authentication_error"},
                                                                           {402, "billing_error"},
                                                                           {403, "permission_error"},
                                                                           {404, "not_found_error"},
                                                                           {413, "request_too_large"},
                                                                           {429, "rate_limit_error"},
                                                                           {504, "timeout_error"},
                                                                           {529, "overloaded_error"},
                                                                           {503, "overloaded_error"}}};

constexpr std::string_view kNewSession = "If it happens again, start a new session.";

Diagnosis rejected(std::string_view cure, Remedy remedy = Remedy::kNone) {
  return {ErrorCode::kModelRejected, cure, remedy};
}

// The settings come first, as an error about one may well name a part of the history too.
Diagnosis diagnose_request(int status, std::string_view words) {
  if (mentions(words, {"/v1/responses", "does not support 'none'"}))
    return rejected(R"(This model takes tools only on another API. Set api = "responses" for its provider.)");
  if (mentions(words, {"effort"}))
    return rejected(R"(Give an effort that this model takes, or "" for its default.)", Remedy::kNoEffort);
  if (mentions(words, {"claude_code_version_too_old"}))
    return rejected("This model needs a newer Claude Code than Glovebox has. Use the native engine.");
  if (mentions(words, {"max_tokens", "max_output_tokens", "max_completion_tokens"}))
    return rejected("Set the provider's max_tokens to what this model allows.");
  if (mentions(words, {"tool choice", "--jinja", "not support tools", "support tool use"}))
    return rejected("Choose a model that can call tools, and turn tool calling on in its server.");
  if (mentions(words, {"different conversation", "signature", "thinking", "encrypted", "reasoning", "'rs_"}))
    return rejected(kNewSession, Remedy::kNoThinking);
  if (status == 404 || status == 405)
    return rejected("Check the model's name, and the provider's url and api.");
  if (mentions(words, {"image"}))
    return rejected("If the model takes no pictures, set vision = false for its provider.",
                    Remedy::kNoPictures);
  if (mentions(words, {"messages", "input[", "contents", "tool_use", "tool_call", "tool call",
                       "function call", "function_call"}))
    return rejected(kNewSession, Remedy::kFreshHistory);
  if (mentions(words, {"model"})) return rejected("Check the model's name.");
  return rejected("Run glovebox doctor, which tries the provider's settings.");
}

}  // namespace

Diagnosis diagnose(int status, const Json& error) {
  const std::string words =
      string_member(error, "message") + " " + string_member(member(error, "details"), "error_code");
  if (status == 402 || mentions(words, {"spend_limit", "spend limit", "api usage limits", "credit balance"}))
    return {ErrorCode::kModelUnauthorized, "Check the account's billing and spend limit."};
  if (mentions(words, {"anthropic-workspace-id"})) {
    return rejected(
        R"(Name the key's workspace under its provider: headers = { anthropic-workspace-id = "wrkspc_…" }.)");
  }
  if (mentions(words, {"content_filter", "bio_policy", "policy_violation", "was flagged"}))
    return {ErrorCode::kModelRefused, "Reword it in a new session.", Remedy::kOtherModel};
  if (status == 401 || status == 403 || (status == 400 && mentions(words, {"api key", "api_key"})))
    return {ErrorCode::kModelUnauthorized,
            "The key is refused. Check the provider's key in the gateway's secrets."};
  if (status == 413 || (status != 429 && mentions(words, {"prompt is too long", "context size"})))
    return {ErrorCode::kContextFull, "", Remedy::kShorterHistory};
  if (status == 408 || status == 409 || status == 429 || status >= 500)
    return {ErrorCode::kModelUnavailable, "Try again later.", Remedy::kOtherModel};
  return diagnose_request(status, words);
}

Json error_in_body(const std::string& body) {
  try {
    const Json error = member(parse_json(body), "error");
    return error.is_object() ? error : Json{{"message", body}};
  } catch (const Error&) {
    return {{"message", body}};
  }
}

std::string describe_provider_error(const Json& error, std::string_view request_id) {
  std::string text(trim(fmt::format("{} {}", clip(string_member(error, "type"), 64),
                                    quote(string_member(error, "message"), 600))));
  if (!request_id.empty()) text += fmt::format(" (request id {})", clip(request_id, 100));
  return text;
}

std::string_view error_type_of(int status) {
  const auto* row = std::ranges::find(kErrorTypes, status, &std::pair<int, std::string_view>::first);
  return row == kErrorTypes.end() ? "api_error" : row->second;
}

int status_of_error(const Json& error) {
  const auto* row =
      std::ranges::find(kErrorTypes, string_member(error, "type"), &std::pair<int, std::string_view>::second);
  return row == kErrorTypes.end() ? 500 : row->first;
}

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  const std::string lowered = to_lower(text);
  return std::ranges::any_of(phrases, [&](auto phrase) { return lowered.find(phrase) != std::string::npos; });
}

}  // namespace glovebox

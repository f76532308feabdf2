#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/plain_password.hpp"

namespace glovebox::agent::browser_dialog {

inline ToolSpec spec() {
  return {
      .name = "browser_dialog",
      .description = "Answer the open alert, confirm, prompt or HTTP sign-in.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "accept": {"type": "boolean"},
          "text": {"type": "string"},
          "username": {"type": "string"},
          "password": {"type": "string"}
        }
      })"),
      .position = 11,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded,
                 .only_if = [](const Json& input) { return !has_plain_password(input); },
                 .commits = Commits::kNever},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

Task<> approve_dialog(Toolbox& box, Dialog dialog, bool accept, std::string text) {
  const std::string message = to_lower(dialog.message);
  const auto is_said = [&message](const std::string& name) {
    return message.find(to_lower(name)) != std::string::npos;
  };
  const bool is_risky =
      accept && dialog.type != "alert" && std::ranges::any_of(box.guard().risky_names(), is_said);
  return box.approve(is_risky ? Confirm::kRisky : Confirm::kAll,
                     fmt::format("{} the dialog {}{}", accept ? "Accept" : "Dismiss", quote(dialog.message),
                                 text.empty() ? "" : " with " + quote(text)));
}

Task<mcp::ToolResult> sign_in(Toolbox& box, Dialog dialog, Credentials given, std::stop_token stop) {
  co_await box.approve(Confirm::kRisky, fmt::format("Sign in to {} as {}, with a password", dialog.origin,
                                                    quote(given.username)));
  const std::optional<Dialog> approved = box.page().activity().dialog;
  if (!approved || approved->origin != dialog.origin)
    throw Error(ErrorCode::kRefused, "Not done: the sign-in dialog has closed. Take a new snapshot.");
  Credentials filled;
  filled.username = co_await box.guard().fill_in(given.username, dialog.origin);
  filled.password = co_await box.guard().fill_in(given.password, dialog.origin);
  // Basic authentication sends them so, and some pages show their request's headers.
  box.guard().mask_base64_of(filled.username + ":" + filled.password);
  const bool is_sent = co_await box.page().sign_in(std::move(filled));
  ActionOutcome outcome{.text = fmt::format("Gave the user name and password to {}.", dialog.origin),
                        .gave_input = is_sent};
  if (!is_sent) {
    outcome.text = fmt::format(
        "The request that asked had already failed. Do again what made it, or reload the page: {} gets the "
        "user "
        "name and password then.",
        dialog.origin);
  }
  std::optional<Listing> listing = co_await box.reporter().settle(Json(), stop);
  if (const std::optional<Dialog> next = box.page().activity().dialog; next && next->was_refused) {
    outcome.text =
        fmt::format("{} refused the sign-in: the user name or the password is wrong.", next->origin);
    outcome.failed = true;
  }
  co_return co_await box.reporter().report_settled(std::move(outcome), std::move(listing));
}

// The server's refusal follows, and is no failure of this call.
Task<mcp::ToolResult> dismiss_sign_in(Toolbox& box, Dialog dialog, std::stop_token stop) {
  co_await box.approve(Confirm::kAll, "Dismiss the sign-in dialog of " + dialog.origin);
  co_await box.page().answer_dialog(false, "");
  std::optional<Listing> listing = co_await box.reporter().settle(Json(), stop);
  ActionOutcome outcome{.text = "Dismissed the sign-in dialog."};
  if (const auto refusal = box.reporter().take_navigation_failure()) outcome.text += "\n" + *refusal;
  co_return co_await box.reporter().report_settled(std::move(outcome), std::move(listing));
}

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  Credentials given{fields.string("username").value_or(""), fields.string("password").value_or("")};
  const bool has_credentials = !given.username.empty() || !given.password.empty();
  std::optional<bool> accept = fields.boolean("accept");
  if (!accept && has_credentials) accept = true;
  if (!accept) throw fields.error("accept", "is required. Give true or false.");
  const std::optional<Dialog> open = box.page().activity().dialog;
  if (has_credentials && !(open && open->is_sign_in())) {
    throw Error(
        ErrorCode::kRefused,
        "No HTTP sign-in dialog is open. For a form in the page, use browser_fill. In a user's own tab, "
        "only the user can answer such a dialog.");
  }
  if (!open)
    throw Error(ErrorCode::kRefused,
                "No dialog is open. For one that is part of the page, click its button.");
  const auto text = fields.string("text");
  if (text && !text->empty() && open->type != "prompt") {
    throw fields.error(
        "text", fmt::format("is for a prompt, but this dialog is of the type {}. Leave it out.", open->type));
  }
  if (open->is_sign_in() && !*accept) co_return co_await dismiss_sign_in(box, *open, stop);
  if (open->is_sign_in()) {
    if (!has_credentials) throw fields.error("username", R"(and "password" are needed to accept a sign-in.)");
    co_return co_await sign_in(box, *open, std::move(given), stop);
  }
  co_await approve_dialog(box, *open, *accept, text.value_or(""));
  co_await box.page().answer_dialog(*accept, text.value_or(open->default_text));
  ActionOutcome outcome{
      .text = fmt::format("{} the {} dialog.", *accept ? "Accepted" : "Dismissed", open->type),
      .gave_input = true};
  co_return co_await box.reporter().report(std::move(outcome), stop);
}
#endif

}  // namespace glovebox::agent::browser_dialog

#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_dialog {

inline ToolSpec spec() {
  return {
      .name = "browser_dialog",
      .description = "Answer the open alert, confirm or prompt dialog.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "accept": {"type": "boolean"},
          "text": {"type": "string", "description": "For a prompt"}
        },
        "required": ["accept"]
      })"),
      .position = 11,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever},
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

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const auto accept = fields.boolean("accept");
  if (!accept) throw fields.error("accept", "is required. Give true or false.");
  const std::optional<Dialog> open = box.page().activity().dialog;
  if (!open)
    throw Error(ErrorCode::kRefused,
                "No dialog is open. For one that is part of the page, click its button.");
  const auto text = fields.string("text");
  if (text && !text->empty() && open->type != "prompt") {
    throw fields.error(
        "text", fmt::format("is for a prompt, but this dialog is of the type {}. Leave it out.", open->type));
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

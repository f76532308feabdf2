#include <fmt/format.h>

#include <span>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_fill {

inline ToolSpec spec() {
  return {
      .name = "browser_fill",
      .description =
          "Set and check fields: text, editors, dates (2024-12-31), times (13:45), "
          "sliders, checkboxes, switches and radios (true or false), and any dropdown or autocomplete (the "
          "option's text, or a list).",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "fields": {
            "type": "array",
            "items": {
              "type": "object",
              "properties": {
                "target": {"type": "string"},
                "within": {"type": "string"},
                "value": {
                  "anyOf": [{"type": "string"}, {"type": "boolean"}, {"type": "array", "items": {"type": "string"}}]
                }
              },
              "required": ["target", "value"]
            }
          }
        },
        "required": ["fields"]
      })"),
      .position = 5,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .repeats_after_restart = true,
      .runs_despite_loss = true,
      .replay = {.mode = Replay::kRecorded,
                 .commits = Commits::kNever,
                 .target_use = "fill",
                 .fills_fields = true},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr std::size_t kMaxFields = 100;
constexpr auto kReloadLimit = std::chrono::seconds(10);

std::vector<Json> fill_actions(const Toolbox& box, const Fields& fields) {
  const Json* list = fields.find("fields");
  if (list == nullptr || !list->is_array() || list->empty() || list->size() > kMaxFields) {
    throw fields.error(
        "fields",
        fmt::format(R"(must be a list of 1 to {} objects such as {{"target": "Name", "value": "Ada"}}.)",
                    kMaxFields));
  }
  std::vector<Json> actions;
  const std::string batch = new_id("fill");
  for (const Json& item : *list) {
    const Fields field(item, {"target", "within", "value"}, fmt::format("fields[{}]", actions.size()));
    Json value = member(item, "value");
    if (value.is_number()) value = to_text(value);
    if (value.is_array()) value = field.strings("value").value_or(std::vector<std::string>());
    if (value.is_null() || value.is_object())
      throw field.error("value", "must be a string, true, false or a list of strings.");
    actions.push_back({{"kind", "fill"},
                       {"use", "fill"},
                       {"target", field.required_string("target")},
                       {"value", std::move(value)},
                       {"batch", batch}});
    box.copy_target(field, actions.back());
  }
  actions.back()["settle"] = true;
  return actions;
}

// Waits for the page that is on its way. True if it is of the site at `url`, and shows what `earlier` set.
Task<bool> comes_back_filled(Toolbox& box, std::string url, std::span<const Json> earlier,
                             std::stop_token stop) {
  co_await box.reporter().wait_for_page(kReloadLimit, stop);
  const Activity now = box.page().activity();
  if (now.dialog || now.loading == Loading::kAwaitingServer) co_return false;
  Json request = {{"url", url}, {"actions", std::vector<Json>(earlier.begin(), earlier.end())}};
  try {
    const Json reply =
        co_await box.script().call(box.script().main_frame(), "keptFields", std::move(request), stop);
    co_return member(reply, "areKept") == true;
  } catch (const Error& problem) {
    // A field that is gone is a refusal, and so is this call in an older extension.
    const ErrorCode code = problem.code();
    if (code != ErrorCode::kRefused && code != ErrorCode::kPageChanged && code != ErrorCode::kDialogOpen)
      throw;
  }
  co_return false;
}

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const std::vector<Json> actions = fill_actions(box, fields);
  co_await box.reporter().require_page(stop);
  ActionOutcome whole;
  std::vector<std::string> done;
  const std::string url = box.page().activity().url;
  while (done.size() < actions.size()) {
    ActionOutcome last;
    try {
      // An earlier field may have begun a request for this one's options.
      if (!done.empty()) co_await box.reporter().wait_for_page(Duration::zero(), stop);
      if (!done.empty() && (whole.cut_short || box.page().activity().loading == Loading::kAwaitingServer)) {
        const std::span<const Json> earlier(actions.data(), done.size());
        const bool goes_on = co_await comes_back_filled(box, url, earlier, stop);
        whole.cut_short = true;
        if (!goes_on) break;
      }
      last = co_await box.actions().perform(actions[done.size()], stop);
    } catch (const Error& problem) {
      done.insert(done.begin(), problem.message());
      throw Error(problem.code(), fmt::format("{}", fmt::join(done, "\n")));
    }
    // The page left before this field got anything, so it may be tried once more.
    const bool is_untried = last.cut_short && !last.gave_input && !done.empty() && !whole.cut_short;
    if (is_untried) {
      whole.cut_short = true;
      continue;
    }
    last.gave_input = last.gave_input || whole.gave_input;
    whole = std::move(last);
    if (whole.failed) break;
    done.push_back(whole.text);
  }
  if (done.size() < actions.size()) {
    if (!whole.failed) whole.text = "The page moved on before all the fields were filled.";
    whole.failed = true;
    if (actions.size() > 1)
      whole.text += fmt::format("\nStopped at field {} of {}.", done.size() + 1, actions.size());
  } else if (done.size() > 1) {
    whole.text = fmt::format("Filled {} fields.", done.size());
  }
  if (actions.size() > 1 && !done.empty()) whole.text += fmt::format("\n{}", fmt::join(done, "\n"));
  if (whole.failed) co_return co_await box.reporter().report(std::move(whole), stop);

  std::optional<Listing> listing;
  try {
    listing = co_await box.reporter().settle(std::move(whole.lines), stop);
  } catch (const Error& problem) {
    throw Error(problem.code(), whole.text + "\nWhat came of it is unknown. " + problem.message());
  }
  if (listing) {
    const std::string undone =
        co_await box.script().undone_fields(string_member(actions.front(), "batch"), stop);
    if (!undone.empty()) {
      const bool has_others = split(undone, '\n').size() < actions.size();
      whole = {.text = undone + (has_others ? "\nThe other fields were filled." : ""), .failed = true};
    }
  }
  co_return co_await box.reporter().report_settled(std::move(whole), std::move(listing));
}
#endif

}  // namespace glovebox::agent::browser_fill

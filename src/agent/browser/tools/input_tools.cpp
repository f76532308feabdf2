#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/tools/toolbox.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxFields = 100;
constexpr std::size_t kMaxTypedBytes = 5000;

std::vector<Json> fill_actions(const Fields& fields) {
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
    const Fields field(item, {"target", "value"}, fmt::format("fields[{}]", actions.size()));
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
  }
  actions.back()["settle"] = true;
  return actions;
}

}  // namespace

Toolbox::Result Toolbox::act(Json action, std::stop_token stop) {
  co_await reporter_.require_page(stop);
  action["settle"] = true;
  const bool expects_chooser = action["kind"] == "upload";
  Outcome outcome = co_await actor_.perform(std::move(action), stop);
  if (page_.activity().file_chooser && !expects_chooser) {
    outcome.text += "\nThat opens a file chooser. To give it files, use browser_upload with the same target.";
  }
  co_return co_await reporter_.report(std::move(outcome), stop);
}

Toolbox::Result Toolbox::click(const Fields& fields, std::stop_token stop) {
  Json action = {{"kind", "click"},
                 {"use", "click"},
                 {"button", fields.choice("button", {"left", "right", "middle"}).value_or("left")},
                 {"clicks", fields.integer("count", 1, 3).value_or(1)},
                 {"held", fields.strings("modifiers").value_or(std::vector<std::string>())}};
  const auto x = fields.number("x", 0, 100'000);
  const auto y = fields.number("y", 0, 100'000);
  const bool has_target = fields.find("target") != nullptr;
  if (has_target && !x && !y) {
    action["target"] = fields.required_string("target");
  } else if (!has_target && x && y) {
    action.update({{"x", *x}, {"y", *y}});
  } else {
    throw fields.error("target", R"(is required, or else both "x" and "y".)");
  }
  return act(std::move(action), std::move(stop));
}

Toolbox::Result Toolbox::fill(const Fields& fields, std::stop_token stop) {
  const std::vector<Json> actions = fill_actions(fields);
  co_await reporter_.require_page(stop);
  Outcome whole;
  std::vector<std::string> done;
  for (const Json& action : actions) {
    Outcome last;
    try {
      // An earlier field may have sent for what this one offers.
      if (!done.empty()) co_await reporter_.wait_for_page(Duration::zero(), stop);
      last = co_await actor_.perform(action, stop);
    } catch (const Error& problem) {
      done.insert(done.begin(), problem.message());
      throw Error(problem.code(), fmt::format("{}", fmt::join(done, "\n")));
    }
    last.gave_input = last.gave_input || whole.gave_input;
    whole = std::move(last);
    if (whole.failed) break;
    done.push_back(whole.text);
    if (whole.cut_short) break;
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
  if (whole.failed) co_return co_await reporter_.report(std::move(whole), stop);

  std::optional<Listing> listing;
  try {
    listing = co_await reporter_.settle(std::move(whole.lines), stop);
  } catch (const Error& problem) {
    throw Error(problem.code(), whole.text + "\nWhat came of it is unknown. " + problem.message());
  }
  if (listing) {
    const std::string undone = co_await script_.undone_fields(string_member(actions.front(), "batch"), stop);
    if (!undone.empty()) whole = {.text = undone, .failed = true};
  }
  co_return co_await reporter_.report_settled(std::move(whole), std::move(listing));
}

Toolbox::Result Toolbox::press(const Fields& fields, std::stop_token stop) {
  const std::string keys = fields.string("keys").value_or("");
  const std::string text = fields.string("text").value_or("");
  if (keys.empty() == text.empty()) throw fields.error("keys", R"(or "text" is required, but not both.)");
  if (keys.size() + text.size() > kMaxTypedBytes) {
    throw fields.error(keys.empty() ? "text" : "keys",
                       fmt::format("is over {} bytes. Use browser_fill for long text.", kMaxTypedBytes));
  }
  Json action = {{"kind", "press"}, {"use", "any"}, {"text", text}, {"keys", keys}};
  if (!keys.empty() && trim(keys).empty()) action["keys"] = "Space";
  if (fields.find("target") != nullptr) action["target"] = fields.required_string("target");
  return act(std::move(action), std::move(stop));
}

Toolbox::Result Toolbox::hover(const Fields& fields, std::stop_token stop) {
  return act({{"kind", "hover"}, {"use", "click"}, {"target", fields.required_string("target")}},
             std::move(stop));
}

Toolbox::Result Toolbox::drag(const Fields& fields, std::stop_token stop) {
  const std::string from = fields.required_string("from");
  const std::string to = fields.required_string("to");
  co_await reporter_.require_page(stop);
  Outcome outcome = co_await actor_.drag(from, to, stop);
  co_return co_await reporter_.report(std::move(outcome), stop);
}

Toolbox::Result Toolbox::scroll(const Fields& fields, std::stop_token stop) {
  const auto direction = fields.choice("direction", {"up", "down", "left", "right"});
  if (!direction) throw fields.error("direction", "is required. Give one of up, down, left, right.");
  Json action = {{"kind", "scroll"}, {"use", "any"}, {"direction", *direction}};
  if (fields.find("target") != nullptr) action["target"] = fields.required_string("target");
  return act(std::move(action), std::move(stop));
}

}  // namespace glovebox::agent

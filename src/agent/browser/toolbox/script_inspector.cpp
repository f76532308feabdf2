#include "agent/browser/toolbox/script_inspector.hpp"

namespace glovebox::agent {
namespace {

PageLine::Kind kind_called(const std::string& name) {
  using enum PageLine::Kind;
  static const std::map<std::string, PageLine::Kind> kinds = {
      {"heading", kHeading}, {"alert", kAlert}, {"status", kStatus}, {"row", kRow}, {"aside", kAside}};
  const auto found = kinds.find(name);
  return found == kinds.end() ? kText : found->second;
}

Control control_in(const Json& found, const Control& wanted) {
  const auto texts = [&found](const char* name) { return found.value(name, std::vector<std::string>()); };
  Control control{.role = wanted.role,
                  .name = wanted.name,
                  .ref = string_member(found, "ref"),
                  .section = texts("section"),
                  .row = texts("row"),
                  .list = texts("list"),
                  .leads_to = string_member(found, "leadsTo"),
                  .is_focused = member(found, "isFocused") == true,
                  .amounts = texts("amounts"),
                  .words = texts("words")};
  for (const Json& field : member(found, "fields"))
    control.fields.push_back({field.at(0), field.at(1), field.at(2)});
  return control;
}

}  // namespace

Task<Json> ScriptInspector::gather(std::string function, Json request, std::string name,
                                   std::stop_token stop) {
  co_await page_.ready(stop);
  co_await reporter_.require_page(stop);
  const auto visits = co_await script_.call_visible_frames(std::move(function), std::move(request), stop);
  Json joined = Json::array();
  for (const ScriptClient::Visit& visit : visits) {
    for (const Json& item : member(visit.reply, name)) joined.push_back(item);
  }
  co_return guard_.mask().in_json(std::move(joined));
}

Task<PageSummary> ScriptInspector::summarize(std::stop_token stop) {
  co_await page_.ready(stop);
  PageSummary page;
  if (const std::optional<Dialog> dialog = page_.activity().dialog) {
    page.dialog = guard_.mask().in_text(dialog->type + ": " + dialog->message);
  } else {
    const Json lines = co_await gather("surveyPage", Json::object(), "lines", stop);
    for (const Json& line : lines) page.lines.push_back({kind_called(line.at(0)), line.at(1)});
  }
  page.url = script_.passwords().apply(guard_.mask().in_text(page_.activity().url));
  co_return page;
}

Task<std::optional<Control>> ScriptInspector::identify(std::string target, std::string within,
                                                       std::string use, std::stop_token stop) {
  Json request = {{"target", target}, {"use", use}};
  if (!within.empty()) request["within"] = within;
  Json found;
  try {
    FrameId frame = script_.main_frame();
    if (!target.empty()) frame = co_await script_.frame_of(request, stop);
    found = co_await script_.call(frame, "identify", std::move(request), stop);
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kRefused) throw;
  }
  if (!found.contains("ref")) co_return std::nullopt;
  Control control{string_member(found, "role"), guard_.mask().in_text(string_member(found, "name")),
                  string_member(found, "ref")};
  co_return control;
}

Task<std::vector<Control>> ScriptInspector::find_alike(Control wanted, std::stop_token stop) {
  Json request = {{"role", wanted.role},
                  {"name", wanted.name},
                  {"ref", wanted.ref},
                  {"byFormerNames", wanted.is_former_name}};
  const Json found = co_await gather("findAlike", std::move(request), "controls", stop);
  std::vector<Control> controls;
  for (const Json& one : found) controls.push_back(control_in(one, wanted));
  co_return controls;
}

}  // namespace glovebox::agent

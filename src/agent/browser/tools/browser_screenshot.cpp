#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/tool.hpp"

namespace glovebox::agent::browser_screenshot {

inline ToolSpec spec() {
  return {
      .name = "browser_screenshot",
      .description = "A picture of the screen, a target or the full page, for what a snapshot cannot show.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"target": {"type": "string"}, "within": {"type": "string"}, "full_page": {"type": "boolean"}}
      })"),
      .position = 14,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      .replay = {.mode = Replay::kSkipped},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr double kMaxImageSide = 7800;  // model APIs refuse more than 8,000 pixels

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const bool full_page = fields.boolean("full_page").value_or(false);
  Json request = Json::object();
  const FrameId frame = co_await box.frame_for(fields, request, stop);
  if (full_page && !request.empty())
    throw fields.error("full_page", R"(and "target" cannot go together. Give one.)");
  std::optional<Area> area;
  std::string text = "Took a screenshot.";
  if (full_page || !request.empty()) {
    const Json measured = co_await box.script().call(frame, "measure", request, stop);
    const Point inner{measured.at("x"), measured.at("y")};
    Point corner = inner;
    if (!full_page) {
      const Point middle{measured.at("anchorX"), measured.at("anchorY")};
      const Point outer = co_await box.script().to_viewport(frame, middle, stop);
      const Json page =
          co_await box.script().call(box.script().main_frame(), "measure", Json::object(), stop);
      corner = {inner.x + outer.x - middle.x + page.value("scrollX", 0.0),
                inner.y + outer.y - middle.y + page.value("scrollY", 0.0)};
    }
    const double width = measured.at("width");
    const double height = measured.at("height");
    area = Area{corner, std::min(width, kMaxImageSide), std::min(height, kMaxImageSide)};
    text = fmt::format("Took a screenshot of {}.", string_member(measured, "description"));
    if (std::max(width, height) > kMaxImageSide) {
      text += fmt::format("\nIt is cut off at {} pixels. Scroll to see the rest.", kMaxImageSide);
    }
  }
  text += co_await box.cover_secrets(false, stop);
  const std::string image = co_await box.page().screenshot(area, stop);
  mcp::ToolResult result = mcp::ToolResult::success(text);
  result.add_image(image, "image/jpeg");
  co_return result;
}
#endif

}  // namespace glovebox::agent::browser_screenshot

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_screenshot {

inline ToolSpec spec() {
  return {
      .name = "browser_screenshot",
      .description = "A picture of the screen, a target or the full page.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"target": {"type": "string"}, "within": {"type": "string"}, "full_page": {"type": "boolean"},
          "cursor": {"type": "string"},
          "tall": {"type": "boolean"}}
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

constexpr std::size_t kMaxTiles = 6;
constexpr double kTallSide = 7800;   // model APIs refuse more than 8,000 pixels
constexpr double kLeastScale = 0.6;  // of the screen's, for a wide area. Smaller text cannot be read
constexpr double kScrollStep = 0.9;  // of an area's height, as a sticky bar may hide its first lines

// The screen, as the page script measured it, and the bounds of a picture that no model API shrinks.
struct Viewport {
  Shot shot;
  double longest_side = 0;
  double most_pixels = 0;
  bool has_scroll_bar = false;
};

// A released extension tells none of this, and makes its pictures at its own scale.
Viewport viewport_of(const Json& page) {
  const Json screen = page.value("screen", Json::object());
  const Point corner{page.value("scrollX", 0.0), page.value("scrollY", 0.0)};
  const Area area{corner, screen.value("width", 0.0), screen.value("height", 0.0)};
  return {{area, screen.value("scale", 1.0), true},
          screen.value("longestSide", 1568.0),
          screen.value("mostPixels", 1'150'000.0),
          page.value("hasScrollBar", false)};
}

// The pictures of one call, and what is said of them.
class Album {
 public:
  Album(Toolbox& box, std::stop_token stop) : box_(box), stop_(std::move(stop)) {}

  Task<> take(Shot shot) {
    const std::string blanked = co_await box_.cover_secrets(false, stop_);
    if (!blanked.empty()) blanked_ = blanked;
    std::string picture = co_await box_.page().screenshot(shot, stop_);
    pictures_.push_back(std::move(picture));
  }

  [[nodiscard]] std::size_t size() const { return pictures_.size(); }

  [[nodiscard]] mcp::ToolResult result(std::string text) const {
    if (box_.page().is_outdated()) {
      text +=
          "\nOn a dense or zoomed screen its points are not those of browser_click. Ask the user to update "
          "the extension.";
    }
    mcp::ToolResult result = mcp::ToolResult::success(text + blanked_);
    for (const std::string& picture : pictures_) result.add_image(picture, "image/jpeg");
    return result;
  }

 private:
  Toolbox& box_;
  std::stop_token stop_;
  std::vector<std::string> pictures_;
  std::string blanked_;
};

std::string more_below(double cursor) {
  return fmt::format("\n(more below: browser_screenshot with cursor=\"{:.0f}\", and the same arguments)",
                     cursor);
}

Error cursor_past_end() {
  return {ErrorCode::kRefused,
          R"("cursor" is past the end of the page as it is now. Leave it out to start again.)"};
}

std::string how_points_map(const Area& first, double scale, const Viewport& screen) {
  if (screen.shot.area.width == 0) return "";
  if (scale != screen.shot.scale)
    return "\nIt is shrunk to fit. For points to click, take a screenshot of the screen.";
  const Point origin = screen.shot.area.corner;
  return fmt::format(
      "\nIts top left corner is the point {}, {} of the screen: add that to a point for browser_click, which "
      "reaches only what is on screen.",
      std::lround((first.corner.x - origin.x) * scale), std::lround((first.corner.y - origin.y) * scale));
}

bool lies_in(const Area& inner, const Area& outer) {
  const Point offset{inner.corner.x - outer.corner.x, inner.corner.y - outer.corner.y};
  return offset.x >= 0 && offset.y >= 0 && offset.x + inner.width <= outer.width &&
         offset.y + inner.height <= outer.height;
}

// Cuts an area into pictures from the top down, starting `from` CSS pixels into it.
Task<std::string> take_tiles(Album& album, Area whole, double from, bool is_tall, Viewport screen) {
  if (from > 0 && from >= whole.height) throw cursor_past_end();
  const double side = is_tall ? kTallSide : screen.longest_side;
  const double scale =
      is_tall ? 1 : std::clamp(side / whole.width, screen.shot.scale * kLeastScale, screen.shot.scale);
  const double width = std::min(whole.width, side / scale);
  const double tile_pixels = is_tall ? side : std::min(side, screen.most_pixels / (width * scale));
  const double height = std::floor(std::floor(tile_pixels) / scale);
  const Area first{{whole.corner.x, whole.corner.y + from}, width, height};
  double done = from;
  while (done < whole.height && album.size() < (is_tall ? 1 : kMaxTiles)) {
    const Area area{
        {whole.corner.x, whole.corner.y + done}, width, std::clamp(whole.height - done, 2 / scale, height)};
    const Shot tile{.area = area, .scale = scale, .is_beyond_screen = !lies_in(area, screen.shot.area)};
    co_await album.take(tile);
    done += height;
  }
  std::string text = is_tall ? "" : how_points_map(first, scale, screen);
  if (album.size() > 1) {
    text += fmt::format("\nIt comes as {} tiles from the top down, each {} pixels below the last.",
                        album.size(), std::lround(height * scale));
  }
  if (whole.width > width + 1)
    text += fmt::format("\nThe last {:.0f} pixels on the right are cut off. Scroll to see them.",
                        whole.width - width);
  co_return done < whole.height ? text + more_below(done) : text;
}

// Scrolls the area through its length, with a picture of the screen at each step, and back to where it was.
Task<std::string> take_scrolled(Album& album, Toolbox& box, Json area, double from, Shot screen,
                                std::stop_token stop) {
  const double range = area.at("range");
  if (from > range) throw cursor_past_end();
  const double step = std::max(1.0, std::floor(area.at("shown").get<double>() * kScrollStep));
  const FrameId frame = box.script().main_frame();
  std::optional<Error> failure;
  bool has_more = true;
  try {
    while (has_more && album.size() < kMaxTiles) {
      Json request = {{"to", area.at("first").get<double>() + from}};
      co_await box.script().call(frame, "scrollInnerArea", std::move(request), stop);
      co_await album.take(screen);
      has_more = from < range;
      from = std::min(range, from + step);
    }
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kRefused) throw;
    failure = problem;
  }
  Json back = {{"to", area.at("at")}};
  co_await box.script().call(frame, "scrollInnerArea", std::move(back), stop);
  if (failure) throw Error(*failure);
  const std::string text = fmt::format(
      "Took {} of the screen, scrolling {} from the top down, as that scrolls and the page does not.\nIt is "
      "scrolled back. For points to click in it, take a screenshot of the screen.",
      album.size() == 1 ? "a screenshot" : fmt::format("{} screenshots", album.size()),
      string_member(area, "description"));
  co_return has_more ? text + more_below(from) : text;
}

Task<> scroll_page(Toolbox& box, double to, std::stop_token stop) {
  Json request = {{"to", to}, {"ofPage", true}};
  co_await box.script().call(box.script().main_frame(), "scrollInnerArea", std::move(request), stop);
}

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const bool full_page = fields.boolean("full_page").value_or(false);
  const bool is_tall = fields.boolean("tall").value_or(false);
  const auto cursor = parse_count(fields.string("cursor").value_or("0"));
  Json request = Json::object();
  const FrameId frame = co_await box.frame_for(fields, request, stop);
  const bool has_target = !request.empty();
  if (full_page && has_target)
    throw fields.error("full_page", R"(and "target" cannot go together. Give one.)");
  if (!cursor || (*cursor > 0 && !full_page && !has_target))
    throw fields.error("cursor", "must be one that browser_screenshot gave, with the same other arguments.");
  const auto from = static_cast<double>(*cursor);

  request["fullPage"] = full_page;
  const Json measured = co_await box.script().call(frame, "measure", request, stop);
  Area whole{{measured.at("x"), measured.at("y")}, measured.at("width"), measured.at("height")};
  Viewport screen = viewport_of(measured);
  if (has_target) {
    const Point inner{measured.at("anchorX"), measured.at("anchorY")};
    const Point outer = co_await box.script().to_viewport(frame, inner, stop);
    const Json page = co_await box.script().call(box.script().main_frame(), "measure", Json::object(), stop);
    screen = viewport_of(page);
    whole.corner.x += outer.x - inner.x + screen.shot.area.corner.x;
    whole.corner.y += outer.y - inner.y + screen.shot.area.corner.y;
  }
  Album album(box, stop);
  if (!full_page && !has_target) {
    co_await album.take(screen.shot);
    co_return album.result(is_tall
                               ? R"(Took a screenshot of the screen. "tall" needs "full_page" or "target".)"
                               : "Took a screenshot.");
  }
  const Json& inner_area = member(measured, "innerArea");
  if (inner_area.contains("range") && !is_tall) {
    const std::string text = co_await take_scrolled(album, box, inner_area, from, screen.shot, stop);
    co_return album.result(text);
  }
  std::string text = fmt::format("Took a screenshot of {}.", string_member(measured, "description"));
  // A fixed header is drawn where the page is scrolled to, so over rows unless that is the top.
  const bool starts_at_top = member(measured, "hasPinnedPart") == true && screen.shot.area.corner.y > 0;
  if (starts_at_top) co_await scroll_page(box, 0, stop);
  std::optional<Error> failure;
  try {
    text += co_await take_tiles(album, whole, from, is_tall, screen);
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kRefused) throw;
    failure = problem;
  }
  if (screen.has_scroll_bar)
    co_await box.script().call(box.script().main_frame(), "restoreScrollBar", Json::object(), stop);
  if (starts_at_top) co_await scroll_page(box, screen.shot.area.corner.y, stop);
  if (failure) throw Error(*failure);
  if (member(measured, "hasFixedFoot") == true)
    text +=
        "\nSomething is fixed to the foot of the screen, and may cover a part of the page in the picture.";
  if (inner_area.is_object() || member(measured, "hasScrollingPart") == true)
    text +=
        "\nAn area or frame there scrolls by itself, and shows only a part. Use browser_scroll for the rest.";
  co_return album.result(text);
}
#endif

}  // namespace glovebox::agent::browser_screenshot

#include <fmt/format.h>

#include "agent/browser/tools/toolbox.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr int kMaxLookAttempts = 3;
constexpr std::int64_t kMaxReadOffset = 4'000'000;
constexpr double kMaxImageSide = 7800;  // model APIs refuse more than 8,000 pixels

std::string_view skip_characters(std::string_view text, std::size_t count) {
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    if ((text[at] & 0xC0) != 0x80 && count-- == 0) break;
  }
  return text.substr(at);
}

// The text from `offset` on, each line marked as the page's, and a cursor if there is more.
std::string quoted_page(std::string_view text, std::size_t offset, std::size_t budget) {
  text = skip_characters(text, offset);
  budget -= 80;  // for the cursor
  std::string page;
  while (!text.empty() && budget > 3) {
    std::string_view line = text.substr(0, text.find('\n'));
    const bool fits = count_characters(line) + 3 <= budget;
    if (!fits && count_characters(line) < kResultBudget / 4 && !page.empty()) break;
    if (!fits) line.remove_suffix(skip_characters(line, budget - 3).size());
    page += line.empty() ? ">\n" : fmt::format("> {}\n", line);
    const std::string_view taken = text.substr(0, line.size() + (fits ? 1 : 0));
    budget -= count_characters(line) + 3;
    offset += count_characters(taken);
    text.remove_prefix(taken.size());
  }
  if (!text.empty()) page += fmt::format("(more: browser_read with cursor=\"{}\")", offset);
  return page.empty() ? "(no text)" : page;
}

}  // namespace

Task<FrameId> Toolbox::frame_for(const Fields& fields, Json& request, std::stop_token stop) {
  co_await reporter_.require_page(stop);
  if (fields.find("target") == nullptr) co_return script_.main_frame();
  const std::string target = fields.required_string("target");
  request["target"] = target;
  co_return co_await script_.frame_of(target, "any", stop);
}

Toolbox::Result Toolbox::snapshot(const Fields& fields, std::stop_token stop) {
  Json request = Json::object();
  if (fields.find("find") != nullptr) request["find"] = fields.required_string("find");
  const std::string cursor = fields.string("cursor").value_or("");
  Listing listing;
  if (page_.is_untouched() && fields.find("target") == nullptr && cursor.empty())
    listing = {.document = "blank", .url = page_.activity().url};
  for (int attempt = 1; listing.document.empty(); ++attempt) {
    try {
      const FrameId frame = co_await frame_for(fields, request, stop);
      listing = co_await script_.list(frame, request, cursor, stop);
    } catch (const Error& problem) {
      const bool interrupted =
          problem.code() == ErrorCode::kPageChanged || problem.code() == ErrorCode::kDialogOpen;
      if (!interrupted || attempt == kMaxLookAttempts) throw;
    }
  }
  const std::string news = co_await reporter_.news();
  const std::size_t budget = kResultBudget - count_characters(news);
  std::string text;
  if (request.empty() && cursor.empty()) {
    text = reporter_.snapshot(std::move(listing), budget);
  } else {
    text = page_header(listing);
    const bool in_order = request.contains("find") || !cursor.empty();
    text += fit_lines(listing.lines, budget - count_characters(text),
                      in_order ? Priority::kInOrder : Priority::kScreenFirst);
    if (listing.lines.empty()) text += request.contains("find") ? "(no match)\n" : "(nothing is shown)\n";
  }
  co_return mcp::ToolResult::success(std::string(trim(text + news)));
}

Toolbox::Result Toolbox::read(const Fields& fields, std::stop_token stop) {
  const auto start = parse_count(fields.string("cursor").value_or("0"));
  if (!start || *start > kMaxReadOffset) {
    throw fields.error("cursor", "is not one that browser_read gave. Leave it out to start again.");
  }
  const auto offset = static_cast<std::size_t>(*start);
  std::string header;
  std::string text;
  if (fields.find("path") != nullptr) {
    if (fields.find("target") != nullptr)
      throw fields.error("path", R"(and "target" cannot go together. Give one.)");
    const std::string path = fields.required_string("path");
    header = fmt::format("PDF: {}\n", quote(path));
    text = co_await pdf_text(path, offset + kResultBudget, stop);
  } else {
    Json request = Json::object();
    const FrameId frame = co_await frame_for(fields, request, stop);
    text = co_await script_.markdown(frame, std::move(request), offset + kResultBudget, stop);
    header = fmt::format("URL: {}\n", clip(page_.activity().url, 500));
  }
  // Before it is cut, or a cursor could start in the middle of a secret.
  const std::string page =
      quoted_page(guard_.mask().in_text(text), offset, kResultBudget - count_characters(header));
  co_return mcp::ToolResult::success(header + std::string(trim(page)));
}

Toolbox::Result Toolbox::screenshot(const Fields& fields, std::stop_token stop) {
  const bool full_page = fields.boolean("full_page").value_or(false);
  Json request = Json::object();
  const FrameId frame = co_await frame_for(fields, request, stop);
  if (full_page && !request.empty())
    throw fields.error("full_page", R"(and "target" cannot go together. Give one.)");
  std::optional<Area> area;
  std::string text = "Took a screenshot.";
  if (full_page || !request.empty()) {
    const Json box = co_await script_.call(frame, "measure", request, stop);
    const Point inner{box.at("x"), box.at("y")};
    Point corner = inner;
    if (!full_page) {
      const Point middle{box.at("anchorX"), box.at("anchorY")};
      const Point outer = co_await script_.to_viewport(frame, middle, stop);
      const Json page = co_await script_.call(script_.main_frame(), "measure", Json::object(), stop);
      corner = {inner.x + outer.x - middle.x + page.value("scrollX", 0.0),
                inner.y + outer.y - middle.y + page.value("scrollY", 0.0)};
    }
    const double width = box.at("width");
    const double height = box.at("height");
    area = Area{corner, std::min(width, kMaxImageSide), std::min(height, kMaxImageSide)};
    text = fmt::format("Took a screenshot of {}.", string_member(box, "description"));
    if (std::max(width, height) > kMaxImageSide) {
      text += fmt::format("\nIt is cut off at {} pixels. Scroll to see the rest.", kMaxImageSide);
    }
  }
  text += co_await cover_secrets(false, stop);
  const std::string image = co_await page_.screenshot(area, stop);
  mcp::ToolResult result = mcp::ToolResult::success(text);
  result.add_image(image, "image/jpeg");
  co_return result;
}

Toolbox::Result Toolbox::evaluate(const Fields& fields, std::stop_token stop) {
  if (guard_.secrets_version() != 0)
    throw Error(ErrorCode::kRefused,
                "browser_evaluate is off in this browser, as a script could read what a person typed.");
  const std::string script = fields.required_string("script");
  co_await reporter_.require_page(stop);
  co_await approve(Confirm::kRisky, "Run the script " + quote(script, 1500));
  Outcome outcome{.text = "Ran the script, but a dialog or another page came before its value."};
  try {
    const Json value = co_await page_.evaluate(script, stop);
    const std::string json = to_text(value);
    mcp::ToolResult result = mcp::ToolResult::success("Ran the script.\n" + clip(json, kResultBudget - 100));
    if (json.size() <= kResultBudget) result.structured = {{"value", value}};
    co_return result;
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kPageChanged && problem.code() != ErrorCode::kDialogOpen) throw;
  }
  co_return co_await reporter_.report(std::move(outcome), stop);
}

}  // namespace glovebox::agent

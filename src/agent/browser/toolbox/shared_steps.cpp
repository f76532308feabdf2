#include <fmt/format.h>

#include "agent/browser/toolbox/toolbox.hpp"
#include "glovebox/base/text.hpp"

// The steps that several tools have in common.

namespace glovebox::agent {
namespace {

constexpr auto kNavigationLimit = std::chrono::seconds(30);
constexpr auto kDownloadNoticeLimit = std::chrono::milliseconds(500);
constexpr std::size_t kMaxUploadsKept = 20;

}  // namespace

Task<mcp::ToolResult> Toolbox::act(Json action, std::stop_token stop) {
  co_await reporter_.require_page(stop);
  action["settle"] = true;
  const bool expects_chooser = action["kind"] == "upload";
  // A page may keep its button from opening a second chooser while the first is unanswered.
  const Json target = {member(action, "target"), member(action, "within")};
  if (std::exchange(chooser_opener_, nullptr) == target && expects_chooser && page_.offer_open_chooser())
    action["answersOpenChooser"] = true;
  ActionOutcome outcome = co_await actions_.perform(std::move(action), stop);
  if (page_.activity().file_chooser && !expects_chooser) {
    outcome.text += "\nThat opens a file chooser. To give it files, use browser_upload with the same target.";
    if (page_.offer_open_chooser()) outcome.text += " If that is gone, leave the target out.";
    chooser_opener_ = target;
  }
  co_return co_await reporter_.report(std::move(outcome), stop);
}

Task<mcp::ToolResult> Toolbox::arrive(std::string verb, std::stop_token stop) {
  const Deadline deadline = after(kNavigationLimit);
  Activity now = page_.activity();
  for (bool in_time = true; in_time && now.loading == Loading::kAwaitingServer && !now.dialog;
       now = page_.activity()) {
    in_time = co_await page_.wait_for_event(deadline, stop);
  }
  const News& news = page_.news();
  const auto came_to_nothing = [&] {
    return !now.arrived && !now.dialog && !news.failed_navigation && news.downloads.empty() &&
           news.begun_downloads.empty();
  };
  // A download is announced just after the load that it replaces has ended.
  const Deadline announced = after(kDownloadNoticeLimit);
  for (bool in_time = true; in_time && came_to_nothing(); now = page_.activity()) {
    in_time = co_await page_.wait_for_event(announced, stop);
  }
  std::optional<Listing> listing;
  if (now.loading != Loading::kAwaitingServer) listing = co_await reporter_.settle(Json(), stop);
  now = page_.activity();
  const bool unreachable = news.failed_navigation && news.failed_navigation->status == 0;
  ActionOutcome outcome{.text = fmt::format("{} {}.", verb, clip(now.url, 300))};
  if (auto failure = reporter_.take_navigation_failure()) {
    outcome = {.text = std::move(*failure), .failed = true};
  } else if (now.loading == Loading::kAwaitingServer || (now.dialog && now.dialog->type == "beforeunload")) {
    outcome = {.text = "The page has not opened yet.", .failed = true};
  } else if (!news.downloads.empty() || !news.begun_downloads.empty()) {
    outcome.text = "Started a download.";
  } else if (came_to_nothing()) {
    outcome = {.text = "The server sent no page, so the tab shows what it did before.", .failed = true};
  }
  if (unreachable) listing.reset();
  if (now.arrived) reporter_.forget();
  co_return co_await reporter_.report_settled(std::move(outcome), std::move(listing));
}

void Toolbox::require_current_extension(std::string_view what) const {
  if (!page_.is_outdated()) return;
  throw Error(ErrorCode::kRefused,
              fmt::format("Nothing was done: the user's extension is too old for {}. Do without it, or ask "
                          "the user to update the extension.",
                          what));
}

bool Toolbox::copy_target(const Fields& fields, Json& request) const {
  const std::string within(trim(fields.string("within").value_or("")));
  if (fields.find("target") == nullptr) {
    if (!within.empty()) throw fields.error("within", R"(says where to look for a "target". Give both.)");
    return false;
  }
  request["target"] = fields.required_string("target");
  if (within.empty()) return true;
  require_current_extension(R"("within")");
  request["within"] = within;
  return true;
}

Task<FrameId> Toolbox::frame_for(const Fields& fields, Json& request, std::stop_token stop) {
  co_await reporter_.require_page(stop);
  if (!copy_target(fields, request)) co_return script_.main_frame();
  co_return co_await script_.frame_of(request, stop);
}

std::filesystem::path Toolbox::new_upload_folder() {
  uploads_.emplace_back(scratch_dir());
  if (uploads_.size() > kMaxUploadsKept) uploads_.pop_front();
  return uploads_.back().path();
}

}  // namespace glovebox::agent

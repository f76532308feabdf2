#include "agent/browser/toolbox/reporter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/desktop_report.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kServerLimit = std::chrono::seconds(15);
constexpr auto kDocumentLimit = std::chrono::seconds(8);
constexpr auto kRequestLimit = std::chrono::seconds(3);
constexpr auto kNewTabLimit = std::chrono::seconds(2);
constexpr auto kDownloadLimit = std::chrono::seconds(10);
constexpr int kMaxSettleRounds = 4;
constexpr std::size_t kChangesBudget = 6000;
constexpr std::size_t kMaxOutcomeBytes = 4000;
constexpr std::size_t kMaxNewsBytes = 4000;
constexpr std::size_t kMaxScriptNewsBytes = 800;
constexpr std::size_t kMaxProblemsTold = 3;

// How long what the page is doing is worth waiting for: zero if it is doing nothing.
Duration patience_for(const Activity& now, Duration server_limit) {
  if (now.dialog) return {};
  if (now.loading == Loading::kAwaitingServer) return server_limit;
  if (now.downloads > 0) return kDownloadLimit;
  if (now.loading == Loading::kDocument) return kDocumentLimit;
  if (now.tab_expected) return kNewTabLimit;
  if (now.loading == Loading::kResources || !now.open_requests.empty()) return kRequestLimit;
  return {};
}

std::string dialog_advice(const Dialog& dialog) {
  if (dialog.is_sign_in()) return sign_in_advice(dialog);
  if (dialog.type == "beforeunload") {
    return "The page asks in a dialog whether to leave it and lose its changes. Answer with browser_dialog.";
  }
  return fmt::format("{} {} dialog is open: {}{}. Answer it with browser_dialog.",
                     dialog.type == "alert" ? "An" : "A", dialog.type, quote(dialog.message, 1000),
                     dialog.default_text.empty() ? "" : " default=" + quote(dialog.default_text));
}

std::string loading_advice(const Activity& now) {
  return fmt::format(
      "The server has not yet answered for {}. Use browser_wait, or browser_navigate elsewhere.",
      quote(now.loading_url));
}

// How to allow a host matters for a page that was asked for, and not for all that a page asks for itself.
std::string without_advice(const std::string& reason) {
  constexpr std::string_view kBlocked = " is blocked";
  const std::size_t at = reason.find(kBlocked);
  return at == std::string::npos ? reason : reason.substr(0, at + kBlocked.size()) + ".";
}

std::string first_distinct(const std::vector<std::string>& lines) {
  std::string text;
  std::size_t told = 0;
  for (const std::string& line : lines) {
    if (text.find(line) == std::string::npos && told++ < kMaxProblemsTold) text += line;
  }
  return text;
}

void add_new_lines(std::string& told, const std::string& lines) {
  for (const std::string_view line : split(lines, '\n')) {
    if (told.size() > kMaxScriptNewsBytes || told.find(line) != std::string::npos) continue;
    told.append(clip(line, kMaxScriptNewsBytes)).append("\n");
    if (told.size() > kMaxScriptNewsBytes) told += "(any more of the kind is left out)\n";
  }
}

// The site chooses the name, so it gets no say in the folder.
std::string safe_file_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char byte) { return byte < ' ' || byte == '/' || byte == '\\'; }, '_');
  return name.find_first_not_of('.') == std::string::npos ? "download" : name;
}

}  // namespace

Workspace& Surroundings::files() const {
  if (workspace == nullptr)
    throw Error(ErrorCode::kNoWorkspace, "This browser has no workspace to keep files in.");
  return *workspace;
}

Task<> Reporter::require_page(std::stop_token stop) {
  const Deadline deadline = after(kRequestLimit);
  for (bool in_time = true;;) {
    const Activity now = page_.activity();
    if (now.dialog) throw Error(ErrorCode::kDialogOpen, dialog_advice(*now.dialog));
    if (now.loading != Loading::kAwaitingServer && !now.tab_id.empty()) co_return;
    if (!in_time) throw Error(ErrorCode::kStillLoading, loading_advice(now));
    in_time = co_await page_.wait_for_event(deadline, stop);
  }
}

Task<bool> Reporter::wait_for_page(Duration server_limit, std::stop_token stop) {
  const Deadline began = Clock::now();
  Deadline arrived = began;  // the other limits count from the server's answer
  for (bool waited = false;; waited = true) {
    const Activity now = page_.activity();
    const Duration patience = patience_for(now, server_limit);
    if (patience == Duration::zero()) {
      if (now.dialog || now.socket_busy_until <= Clock::now()) co_return waited;
      co_await page_.wait_for_event(std::min(now.socket_busy_until, began + kRequestLimit), stop);
      if (Clock::now() >= began + kRequestLimit) co_return true;
      continue;
    }
    const bool awaiting = now.loading == Loading::kAwaitingServer;
    const bool in_time = co_await page_.wait_for_event((awaiting ? began : arrived) + patience, stop);
    if (!in_time) co_return true;
    if (awaiting) arrived = Clock::now();
  }
}

Task<std::optional<Listing>> Reporter::settle(Json lines, std::stop_token stop) {
  Json request = {{"settle", true}};
  std::optional<Listing> listing;
  // Lines are out of date if a request ended, or the tab changed, after they were asked for.
  int ended_before = 0;
  if (lines.is_object() && page_.news().opened_tabs.empty()) {
    try {
      listing = co_await script_.complete(std::move(lines), request, "", stop);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kDialogOpen) throw;
    }
  }
  bool gave_up = false;
  for (int round = 0; round < kMaxSettleRounds; ++round) {
    bool waited = false;
    if (!gave_up || !listing) waited = co_await wait_for_page(kServerLimit, stop);
    const Activity now = page_.activity();
    if (now.dialog || now.loading == Loading::kAwaitingServer) co_return std::nullopt;
    if (listing && (gave_up || (!waited && now.ended_requests == ended_before))) break;
    gave_up = patience_for(now, kServerLimit) != Duration::zero();
    ended_before = now.ended_requests;
    if (ended_before > 0) {
      request["answeredMsAgo"] = (Clock::now() - now.last_request_ended) / std::chrono::milliseconds(1);
    }
    try {
      listing.reset();
      listing = co_await script_.list(script_.main_frame(), request, "", stop);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kPageChanged && problem.code() != ErrorCode::kDialogOpen) throw;
    }
  }
  co_return listing;
}

Task<mcp::ToolResult> Reporter::report(ActionOutcome outcome, std::stop_token stop) {
  std::optional<Listing> listing;
  try {
    if (!outcome.failed || outcome.gave_input || outcome.cut_short) {
      listing = co_await settle(std::move(outcome.lines), stop);
    }
  } catch (const Error& problem) {
    throw Error(problem.code(), outcome.text + "\nWhat came of it is unknown. " + problem.message());
  }
  co_return co_await report_settled(std::move(outcome), std::move(listing));
}

Task<mcp::ToolResult> Reporter::report_settled(ActionOutcome outcome, std::optional<Listing> listing) {
  std::string text = clip(outcome.text, kMaxOutcomeBytes) + "\n";
  if (const auto failure = take_navigation_failure()) {
    text += *failure + "\n";
    outcome.failed = true;
  }
  const std::string restyling = script_.take_restyling();
  std::string notes = co_await news();
  const Activity now = page_.activity();
  if (now.dialog) {
    notes += dialog_advice(*now.dialog) + "\n";
  } else if (now.loading == Loading::kAwaitingServer) {
    notes += loading_advice(now) + "\n";
  } else if (now.loading == Loading::kDocument) {
    notes += "The page is still loading. Use browser_wait if something is missing.\n";
  } else if (!now.open_requests.empty()) {
    notes += fmt::format("The page still waits for {}. Use browser_wait if something is missing.\n",
                         quote(now.open_requests.front()));
  }
  text += notes;
  if (listing) {
    const std::string changed = changes(std::move(*listing), kResultBudget - count_characters(text));
    text += changed;
    if (changed.empty() && notes.empty() && outcome.gave_input) {
      text += restyling.empty() ? "No change was seen on the page." : clip(restyling, kMaxNewsBytes);
      if (now.wrote_to_socket)
        text +=
            "\nIt sent its server a message, so a change may follow. Use browser_wait before you try again.";
    }
  }
  mcp::ToolResult result = mcp::ToolResult::success(std::string(trim(text)));
  result.is_error = outcome.failed;
  co_return result;
}

std::optional<BotCheck> Reporter::bot_check_of(const Listing& listing) const {
  const std::optional<BotCheck> announced = page_.activity().bot_check;
  return announced ? announced : listing.bot_check;
}

std::string Reporter::snapshot(Listing listing, std::size_t budget) {
  std::string text = page_header(listing);
  if (const auto check = bot_check_of(listing)) text += bot_check_advice(*check, surroundings_.is_headless);
  text += fit_lines(listing.lines, budget - std::min(budget, count_characters(text)), Priority::kScreenFirst);
  if (listing.lines.empty()) text += "(nothing is shown)\n";
  seen_ = std::move(listing);
  return text;
}

std::string Reporter::changes(Listing listing, std::size_t budget) {
  if (!seen_ || seen_->document != listing.document) return snapshot(std::move(listing), budget);
  Changes found = compare_listings(*seen_, listing);
  const bool is_replaced = found.replace_page();
  std::string text;
  if (is_replaced || listing.url != seen_->url) text += fmt::format("URL: {}\n", clip(listing.url, 500));
  if (is_replaced || listing.title != seen_->title) text += fmt::format("Title: {}\n", quote(listing.title));
  if (const auto check = bot_check_of(listing); check && (is_replaced || check != bot_check_of(*seen_)))
    text += bot_check_advice(*check, surroundings_.is_headless);
  const std::size_t room = budget - std::min(budget, count_characters(text));
  if (is_replaced) {
    text += describe_new_page(found.page, listing, room);
  } else {
    text += describe_changes(found, listing, std::min(kChangesBudget, room));
  }
  seen_ = std::move(listing);
  return text;
}

std::string Reporter::end_script(std::size_t budget) {
  BeforeScript before = std::exchange(before_script_, std::nullopt).value_or(BeforeScript());
  std::string text = before.news_since;
  if (const auto dialog = page_.activity().dialog) text += dialog_advice(*dialog) + "\n";
  if (seen_) {
    Listing last = std::move(*seen_);
    for (Line& line : last.lines) line.shown = false;
    seen_ = std::move(before.seen);
    text += changes(std::move(last), budget);
  }
  return script_.passwords().apply(text);
}

std::string Reporter::explain(const FailedRequest& failure) const {
  if (!failure.refusal.empty()) return failure.refusal;
  if (failure.status != 0) return fmt::format("The server answered with HTTP status {}.", failure.status);
  try {
    const HostPort server = split_url(failure.url).server;
    if (auto reason = surroundings_.explain_failure ? surroundings_.explain_failure(server) : std::nullopt) {
      return *reason;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no server to ask about, so Chromium's word stands
  }
  // Only the sandbox's browser has a proxy to ask, and takes its authorities from the gateway.
  return fmt::format("The browser reports {}.{}", failure.network_error,
                     surroundings_.explain_failure ? certificate_advice(failure.network_error) : "");
}

std::optional<std::string> Reporter::take_navigation_failure() {
  const std::optional<FailedRequest> failure = std::exchange(page_.news().failed_navigation, std::nullopt);
  if (!failure) return std::nullopt;
  return fmt::format("Could not open {}. {}", quote(failure->url), explain(*failure));
}

Task<std::string> Reporter::keep_download(Download download) {
  if (download.stays_with_user) {
    co_return fmt::format(
        "Downloaded {} to the user's computer. Chrome gives it to no extension, so it is not in the "
        "workspace.\n",
        quote(download.name));
  }
  if (download.file.empty()) co_return fmt::format("The download of {} failed.\n", quote(download.name));
  const OnExit remove([&download] {
    std::error_code ignored;
    std::filesystem::remove(download.file, ignored);
  });
  try {
    const std::string wanted = "downloads/" + safe_file_name(download.name);
    const std::string path = co_await surroundings_.files().store(wanted, download.file, true);
    co_return fmt::format("Downloaded {} ({} bytes).\n", quote(path, 300),
                          std::filesystem::file_size(download.file));
  } catch (const Error& problem) {
    co_return fmt::format("The download {} could not be kept: {}\n", quote(download.name), problem.message());
  }
}

Task<std::string> Reporter::news() {
  std::string text;
  if (const auto failure = take_navigation_failure()) text += *failure + "\n";
  text += script_.take_remarks();
  script_.take_restyling();  // so that it is not put down to a later action
  News news = std::exchange(page_.news(), News());
  const std::string current = page_.activity().tab_id;
  for (const std::string& tab : news.closed_tabs) {
    text += fmt::format("Tab {} closed. The current tab is {}.\n", tab, current);
  }
  for (const std::string& tab : news.opened_tabs) {
    text += fmt::format("A new tab, {}, opened{}.\n", tab,
                        tab == current ? " and is now the current one" : ". Select it with browser_tabs");
  }
  for (const Download& download : news.downloads) text += co_await keep_download(download);
  text += co_await tell_desktop_news(std::move(news.desktop), page_, script_.guard(), surroundings_);
  if (news.download_unseen)
    text += "A new tab closed before it showed a page. That is usually a download to the user's computer.\n";
  for (const std::string& name : news.begun_downloads) {
    text += fmt::format("{} is still downloading. browser_wait waits for it.\n", quote(name));
  }
  std::vector<std::string> errors;
  errors.reserve(news.script_errors.size());
  for (const std::string& error : news.script_errors)
    errors.push_back(fmt::format("Page error: {}\n", quote(error)));
  std::vector<std::string> failures;
  failures.reserve(news.failed_requests.size());
  for (const FailedRequest& failure : news.failed_requests) {
    failures.push_back(fmt::format("A request for {} failed. {}\n", quote(failure.url, 120),
                                   without_advice(explain(failure))));
  }
  text += first_distinct(errors) + first_distinct(failures);
  if (before_script_) add_new_lines(before_script_->news_since, text);
  co_return text.size() > kMaxNewsBytes ? clip(text, kMaxNewsBytes) + "\n" : text;
}

}  // namespace glovebox::agent

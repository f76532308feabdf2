#include "agent/browser/remote/remote_page.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "glovebox/base/files.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::uintmax_t kMaxUploadBytes = 20'000'000;  // as Base64 they must fit one message
constexpr std::int64_t kCurrentEdition = 2;             // EDITION in extension/adapter/page.js

Error connection_dropped() {
  return {ErrorCode::kBrowserDisconnected,
          "The connection to the user's browser dropped. Look at the page before you repeat anything."};
}

Loading loading_called(const std::string& name) {
  if (name == "server") return Loading::kAwaitingServer;
  if (name == "document") return Loading::kDocument;
  return name == "resources" ? Loading::kResources : Loading::kDone;
}

std::string text_in(const Json& value) {
  return value.is_string() ? value.get<std::string>() : "";
}

FailedRequest failure_in(const Json& failure) {
  return {string_member(failure, "url"), string_member(failure, "network_error"),
          static_cast<int>(integer_member(failure, "status")), string_member(failure, "refusal")};
}

// The extension has no files of its own, so an upload takes the bytes along.
Json contents_of(const Json& paths) {
  std::uintmax_t total = 0;
  Json contents = Json::array();
  for (const Json& path : paths) {
    total += std::filesystem::file_size(text_in(path));
    if (total > kMaxUploadBytes)
      throw Error(ErrorCode::kRefused, "In the user's tab, an upload may be 20 MB at most.");
    contents.push_back(to_base64(read_file(text_in(path))));
  }
  return contents;
}

}  // namespace

void RemotePage::take(const Json& message) {
  const std::string type = string_member(message, "type");
  if (type == "lost") {
    has_state_ = false;
    ++connections_lost_;
  } else if (type == "state") {
    take_state(member(message, "state"));
    take_news(member(message, "news"));
  } else if (type == "reply" && member(message, "id") == last_call_) {
    reply_ = message;
  }
  heard_.notify();
}

void RemotePage::take_state(const Json& state) {
  has_state_ = true;
  is_outdated_ = integer_member(state, "edition") < kCurrentEdition;
  user_is_asked_ = member(state, "user_is_asked") == true;
  frames_.clear();
  for (const Json& frame : member(state, "frames"))
    frames_.push_back({string_member(frame, "id"), string_member(frame, "parent")});
  if (frames_.empty()) frames_.resize(1);

  const Activity before =
      std::exchange(activity_, {.tab_id = string_member(state, "tab_id"),
                                .url = string_member(state, "url"),
                                .loading = loading_called(string_member(state, "loading")),
                                .loading_url = string_member(state, "loading_url"),
                                .from_submission = member(state, "from_submission") == true});
  if (const Json& dialog = member(state, "dialog"); dialog.is_object()) {
    activity_.dialog = Dialog{string_member(dialog, "type"), string_member(dialog, "message"),
                              string_member(dialog, "default_text")};
  }
  // A state that the extension sent before it heard of this action describes the previous one.
  const Json& action = member(state, "action");
  if (member(action, "id") != action_id_) return;
  activity_.arrived = member(action, "arrived") == true;
  activity_.tab_expected = member(action, "tab_expected") == true;
  activity_.file_chooser = member(action, "file_chooser") == true;
  activity_.downloads = static_cast<int>(integer_member(action, "downloads"));
  for (const Json& url : member(action, "open_requests")) activity_.open_requests.push_back(text_in(url));
  activity_.ended_requests = static_cast<int>(integer_member(action, "ended_requests"));
  const std::int64_t busy_ms = std::clamp<std::int64_t>(integer_member(action, "socket_busy_ms"), 0, 60'000);
  activity_.wrote_to_socket = member(action, "wrote_to_socket") == true;
  activity_.socket_busy_until = after(std::chrono::milliseconds(busy_ms));
  activity_.last_request_ended =
      activity_.ended_requests == before.ended_requests ? before.last_request_ended : Clock::now();
}

void RemotePage::take_news(const Json& news) {
  for (const Json& item : news) {
    const std::string kind = string_member(item, "kind");
    const std::string text = string_member(item, "text");
    if (kind == "navigation_began") news_.failed_navigation.reset();
    if (kind == "navigation_failed") news_.failed_navigation = failure_in(item);
    if (kind == "request_failed") add_news(news_.failed_requests, failure_in(item));
    if (kind == "script_error") add_news(news_.script_errors, text);
    if (kind == "tab_opened") add_news(news_.opened_tabs, text);
    if (kind == "tab_closed" && std::erase(news_.opened_tabs, text) == 0) add_news(news_.closed_tabs, text);
    if (kind == "empty_tab_closed") {
      std::erase(news_.opened_tabs, text);
      news_.download_unseen = true;
    }
    if (kind == "picker_cancelled") news_.desktop.permissions = {"picker"};
    if (kind == "download_began") add_news(news_.begun_downloads, text);
    if (kind == "download_ended" || kind == "download_failed") {
      std::erase(news_.begun_downloads, text);
      add_news(news_.downloads, Download{.name = text, .stays_with_user = kind == "download_ended"});
    }
  }
}

Task<> RemotePage::ready(std::stop_token stop) {
  tool_stop_ = stop;
  if (!has_state_) relay_({{"type", "sync"}});
  // The gateway ends the turn if the browser does not come back.
  while (!has_state_) {
    const bool heard = co_await heard_.wait(kNever, stop);
    if (!heard) throw Error(ErrorCode::kCancelled, "The call was stopped. Nothing was done.");
  }
}

// A call is never sent twice: one whose reply is lost may have acted.
Task<Json> RemotePage::ask(std::string method, Json params, std::stop_token stop) {
  if (stop.stop_requested()) throw stopped_error();
  if (!has_state_) throw connection_dropped();
  const int lost_before = connections_lost_;
  const bool may_give_input = member(params, "function") == "begin" || member(params, "function") == "resume";
  if (may_give_input) given_input_ = "";
  reply_ = nullptr;
  relay_({{"type", "call"}, {"id", ++last_call_}, {"method", method}, {"params", std::move(params)}});
  while (reply_.is_null()) {
    if (connections_lost_ != lost_before) throw connection_dropped();
    const bool heard = co_await heard_.wait(kNever, stop);
    if (heard || !reply_.is_null()) continue;
    relay_({{"type", "abort"}});
    throw stopped_error();
  }
  given_input_.reset();
  if (const Json& meaning = member(reply_, "given_input"); meaning.is_string())
    given_input_ = text_in(meaning);
  if (const Json& error = member(reply_, "error"); error.is_object())
    throw Error(error_code_named(string_member(error, "code")), string_member(error, "message"));
  co_return std::move(reply_["result"]);
}

Task<> RemotePage::tell(std::string method, Json params, std::stop_token stop) {
  co_await ask(std::move(method), std::move(params), std::move(stop));
}

Task<Json> RemotePage::call(FrameId frame, std::string function, Json argument, std::stop_token stop) {
  if (function == "begin" && argument.contains("files"))
    argument["contents"] = contents_of(argument["files"]);
  return ask("script", {{"frame", frame}, {"function", function}, {"argument", std::move(argument)}},
             std::move(stop));
}

Task<> RemotePage::send_input(Json events, std::stop_token stop) {
  return tell("drag", {{"events", std::move(events)}}, std::move(stop));
}

Task<> RemotePage::set_files(FrameId, std::vector<std::filesystem::path>, std::stop_token) {
  throw Error(ErrorCode::kInternal, "The extension left an upload undone. Update it.");
}

Task<> RemotePage::navigate(std::string url, std::stop_token stop) {
  return tell("navigate", {{"url", url}}, std::move(stop));
}

Task<bool> RemotePage::go(HistoryStep step, std::stop_token stop) {
  constexpr std::array kSteps = {"back", "forward", "reload"};
  Json params = {{"step", kSteps.at(static_cast<std::size_t>(step))}};
  const Json went = co_await ask("go", std::move(params), stop);
  co_return went == true;
}

Task<> RemotePage::answer_dialog(bool accept, std::string text) {
  return tell("answer_dialog", {{"accept", accept}, {"text", text}}, tool_stop_);
}

Task<std::vector<TabInfo>> RemotePage::tabs() {
  const Json listed = co_await ask("tabs", Json::object(), tool_stop_);
  std::vector<TabInfo> found;
  for (const Json& tab : listed) {
    found.push_back({string_member(tab, "id"), string_member(tab, "url"), string_member(tab, "title"),
                     member(tab, "id") == activity_.tab_id});
  }
  co_return found;
}

Task<std::string> RemotePage::screenshot(Shot shot, std::stop_token stop) {
  const auto [corner, width, height] = shot.area;
  Json params = {
      {"size", {{"width", std::lround(width * shot.scale)}, {"height", std::lround(height * shot.scale)}}}};
  if (!shot.is_screen) {
    params["area"] = {{"x", corner.x}, {"y", corner.y}, {"width", width}, {"height", height}};
    if (!shot.is_beyond_screen) params["isOnScreen"] = true;
  }
  const Json image = co_await ask("screenshot", std::move(params), stop);
  co_return text_in(image);
}

Task<> RemotePage::print_to_pdf(std::filesystem::path file, std::stop_token stop) {
  const Json pdf = co_await ask("pdf", Json::object(), stop);
  write_all(open_file(file, O_WRONLY | O_CREAT | O_TRUNC), from_base64(text_in(pdf)));
}

Task<Json> RemotePage::evaluate(std::string, std::stop_token) {
  throw Error(ErrorCode::kRefused, "No script can run in the user's tab.");
}

void RemotePage::begin_action() {
  action_id_ = new_id("act");
  is_acting_ = true;
  activity_ = {.tab_id = activity_.tab_id,
               .url = activity_.url,
               .loading = activity_.loading,
               .loading_url = activity_.loading_url,
               .from_submission = activity_.from_submission,
               .dialog = activity_.dialog};
  relay_({{"type", "begin_action"}, {"id", action_id_}});
}

void RemotePage::end_action() {
  if (std::exchange(is_acting_, false)) relay_({{"type", "end_action"}});
}

// The time that the user takes to answer is not the page's, so it counts against no limit.
Task<bool> RemotePage::wait_for_event(Deadline deadline, std::stop_token stop) {
  if (grace_.first != deadline) grace_ = {deadline, {}};
  const Deadline began = Clock::now();
  const bool was_asked = user_is_asked_;
  const Deadline limit = was_asked ? kNever : deadline + grace_.second;
  bool heard = false;
  if (has_state_) heard = co_await heard_.wait(limit, stop);
  if (stop.stop_requested()) throw stopped_error();
  if (!has_state_) throw connection_dropped();
  if (was_asked) grace_.second += Clock::now() - began;
  co_return heard;
}

}  // namespace glovebox::agent

#include "agent/browser/chromium/traffic.hpp"

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxTracked = 500;
constexpr std::size_t kMaxUrlBytes = 2000;
constexpr auto kPollMemory = std::chrono::seconds(10);
constexpr auto kRoundGap = std::chrono::milliseconds(10);
constexpr int kMaxRoundsAwaited = 6;
// No message on a WebSocket says that it is an answer, or the last of one.
constexpr auto kFirstFrameWait = std::chrono::milliseconds(600);
constexpr auto kNextFrameWait = std::chrono::milliseconds(250);
constexpr auto kExchangeLimit = std::chrono::milliseconds(1500);

// Images, fonts, beacons and event streams do not change what the page says.
bool can_change_page(const Json& type) {
  return type == "Document" || type == "XHR" || type == "Fetch" || type == "Script" || type == "Stylesheet";
}

std::optional<std::int64_t> content_length(const Json& headers) {
  for (auto header = headers.begin(); header != headers.end(); ++header) {
    if (equals_ignoring_case(header.key(), "Content-Length")) return parse_count(header->get<std::string>());
  }
  return std::nullopt;
}

}  // namespace

Traffic::Traffic(DevTools& devtools, Tabs& tabs, News& news, const std::filesystem::path& downloads)
    : devtools_(devtools), tabs_(tabs), news_(news) {
  devtools.on("Network.requestWillBeSent",
              [this](const std::string& session, const Json& event) { request_began(session, event); });
  devtools.on("Network.responseReceived",
              [this](const std::string&, const Json& event) { response_began(event); });
  devtools.on("Network.dataReceived", [this](const std::string&, const Json& event) { data_came(event); });
  devtools.on("Network.loadingFinished",
              [this](const std::string&, const Json& event) { request_ended(event); });
  devtools.on("Network.loadingFailed", [this](const std::string&, const Json& event) {
    const auto found = requests_.find(string_member(event, "requestId"));
    if (found != requests_.end() && member(event, "canceled") != true) {
      request_failed(found->second,
                     {.url = found->second.url, .network_error = string_member(event, "errorText")});
    }
    request_ended(event);
  });
  devtools.on("Network.webSocketFrameSent",
              [this](const std::string& session, const Json& event) { frame_sent(session, event); });
  devtools.on("Network.webSocketFrameReceived",
              [this](const std::string&, const Json& event) { frame_received(event); });
  devtools.on("Runtime.exceptionThrown", [this](const std::string& session, const Json& event) {
    if (tabs_.with_session(session) != tabs_.find_current()) return;
    const Json& details = member(event, "exceptionDetails");
    std::string text = string_member(member(details, "exception"), "description");
    if (text.empty()) text = string_member(details, "text");
    add_news(news_.script_errors, clip(text.substr(0, text.find('\n')), 200));
  });
  watch_downloads(downloads);
}

void Traffic::begin_action() {
  ended_ = 0;
  exchange_.reset();
  expects_download_ = false;
  for (auto& [path, poll] : polls_) poll.rounds = 0;
  for (auto& [id, request] : requests_) request.awaited = false;
  for (auto& [id, download] : downloads_) download.awaited = false;
}

void Traffic::describe(Activity& activity) const {
  const Tab* tab = tabs_.find_current();
  for (const auto& [id, request] : requests_) {
    if (request.awaited && tab != nullptr && request.main_frame == tab->main_frame) {
      activity.open_requests.push_back(request.url);
    }
  }
  activity.ended_requests = ended_;
  activity.last_request_ended = last_ended_;
  activity.wrote_to_socket = exchange_.has_value();
  if (exchange_) activity.socket_busy_until = std::min(exchange_->quiet, exchange_->limit);
  activity.downloads = static_cast<int>(
      std::ranges::count_if(downloads_, [](const auto& entry) { return entry.second.awaited; }));
  if (expects_download_) ++activity.downloads;
}

void Traffic::await_request(const std::string& url) {
  for (auto& [id, request] : requests_) {
    if (!request.is_navigation && request.url == clip(url, kMaxUrlBytes)) request.awaited = true;
  }
}

void Traffic::expect_download(std::optional<std::string> name) {
  expects_download_ = name.has_value();
  news_.desktop.unfinished_save = std::move(name);
}

void Traffic::request_began(const std::string& session, const Json& event) {
  Tab* tab = tabs_.with_session(session);
  const Json& sent = member(event, "request");
  const std::string url = string_member(sent, "url");
  if (tab == nullptr || !can_change_page(member(event, "type")) || !url.starts_with("http")) return;
  // A worker's script has no loader, and its end is told to the worker, not to the page.
  if (member(event, "type") == "Script" && string_member(event, "loaderId").empty()) return;
  Request request{.url = clip(url, kMaxUrlBytes),
                  .frame = string_member(event, "frameId"),
                  .main_frame = tab->main_frame};
  const bool is_document = member(event, "type") == "Document";
  const bool only_reads = member(sent, "method") == "GET";
  request.is_style = member(event, "type") == "Stylesheet";
  request.only_reads = only_reads;
  request.is_navigation = is_document && request.frame == tab->main_frame;
  request.awaited = !is_polling(url, only_reads) && tabs_.acting() && !request.is_navigation;
  if (request.is_navigation) tab->provenance.requested(!only_reads);
  if (!only_reads) ++tab->writes_sent;
  // Chromium does not say whether a link or a form opened a tab, but a form's address has a query.
  const bool may_be_form = request.is_navigation && only_reads && tab->awaits_first_page &&
                           !event.contains("redirectResponse") && url.find('?') != std::string::npos;
  if (may_be_form) tab->provenance.form_submitted(url);
  if (is_document) {
    // The requests of a document that goes get no last event.
    std::erase_if(requests_, [&request](const auto& entry) {
      return (request.is_navigation ? entry.second.main_frame : entry.second.frame) == request.frame;
    });
  }
  if (request.is_navigation) {
    polls_.clear();
    expects_download_ = false;
    if (tab == tabs_.find_current()) news_.failed_navigation.reset();
  }
  if (requests_.size() >= kMaxTracked) requests_.erase(requests_.begin());
  requests_[string_member(event, "requestId")] = std::move(request);
}

// Chromium reports the end of a body that the page does not read late, or never.
void Traffic::response_began(const Json& event) {
  const auto found = requests_.find(string_member(event, "requestId"));
  if (found == requests_.end()) return;
  Request& request = found->second;
  const Json& response = member(event, "response");
  const auto status = static_cast<int>(integer_member(response, "status"));
  const auto check = bot_check_in_response(status, member(response, "headers"));
  if (Tab* tab = tabs_.with_main_frame(request.main_frame); tab != nullptr && request.is_navigation)
    tab->bot_check = check;
  if (check && !request.is_navigation) {
    const std::string refusal =
        "A bot check (" + check->maker + ") answered. A person can take over the browser and pass it.";
    request_failed(request, {.url = request.url, .status = status, .refusal = refusal});
  } else if (status >= 400) {
    request_failed(request, {.url = request.url, .status = status});
  }
  if (status == 401) challenged_a_get_ = request.only_reads;
  if (member(event, "type") == "Fetch") request.bytes_to_come = content_length(member(response, "headers"));
  const bool is_stream = member(response, "mimeType") == "text/event-stream";
  if (status >= 400 || status == 204 || is_stream || request.bytes_to_come == 0) request_ended(event);
}

void Traffic::data_came(const Json& event) {
  const auto found = requests_.find(string_member(event, "requestId"));
  if (found == requests_.end()) return;
  std::optional<std::int64_t>& left = found->second.bytes_to_come;
  if (!left) return;
  *left -= integer_member(event, "encodedDataLength");
  if (*left <= 0) request_ended(event);
}

// Polling is not waited for. A request that only reads is a poll if the page repeats it while nobody acts, or
// before the last one was answered. Any request is one once it has come round after round within one action.
bool Traffic::is_polling(const std::string& url, bool only_reads) {
  const std::string path = clip(url.substr(0, url.find('?')), kMaxUrlBytes);
  const bool left_open = std::ranges::any_of(
      requests_, [&url](const auto& entry) { return !entry.second.awaited && entry.second.url == url; });
  if (polls_.size() >= kMaxTracked) polls_.clear();
  Poll& poll = polls_[path];
  if (Clock::now() - poll.last > kPollMemory) poll.count = 0;
  if (!tabs_.acting()) {
    ++poll.count;
    poll.last = Clock::now();
  }
  if (Clock::now() - std::exchange(poll.last_round, Clock::now()) > kRoundGap) ++poll.rounds;
  return (only_reads && (left_open || poll.count >= 2)) || poll.rounds > kMaxRoundsAwaited;
}

void Traffic::request_failed(const Request& request, FailedRequest failure) {
  if (tabs_.with_main_frame(request.main_frame) != tabs_.find_current()) return;
  if (request.is_navigation) {
    news_.failed_navigation = std::move(failure);
  } else if (!request.is_style) {
    add_news(news_.failed_requests, std::move(failure));
  }
}

void Traffic::request_ended(const Json& event) {
  const auto entry = requests_.extract(string_member(event, "requestId"));
  if (!entry || !entry.mapped().awaited) return;
  ++ended_;
  last_ended_ = Clock::now();
}

void Traffic::frame_sent(const std::string& session, const Json& event) {
  if (!tabs_.acting() || tabs_.with_session(session) != tabs_.find_current()) return;
  const Deadline limit = exchange_ ? exchange_->limit : after(kExchangeLimit);
  exchange_ = {string_member(event, "requestId"), after(kFirstFrameWait), limit};
}

void Traffic::frame_received(const Json& event) {
  if (exchange_ && member(event, "requestId") == exchange_->socket) exchange_->quiet = after(kNextFrameWait);
}

void Traffic::watch_downloads(const std::filesystem::path& folder) {
  devtools_.on("Browser.downloadWillBegin", [this](const std::string&, const Json& event) {
    const std::string name = string_member(event, "suggestedFilename");
    if (downloads_.size() >= kMaxTracked) downloads_.erase(downloads_.begin());
    downloads_[string_member(event, "guid")] = {.name = name, .awaited = true};
    expect_download(std::nullopt);
    add_news(news_.begun_downloads, name);
    tabs_.close_if_unused(string_member(event, "frameId"));
  });
  devtools_.on("Browser.downloadProgress", [this, folder](const std::string&, const Json& event) {
    if (member(event, "state") == "inProgress") return;
    const auto entry = downloads_.extract(string_member(event, "guid"));
    if (!entry) return;
    Download download{.name = entry.mapped().name};
    if (member(event, "state") == "completed") download.file = folder / entry.key();
    std::erase(news_.begun_downloads, download.name);
    add_news(news_.downloads, std::move(download));
  });
  devtools_.send(DevTools::kBrowser, "Browser.setDownloadBehavior", download_behavior(folder));
}

Json download_behavior(const std::filesystem::path& folder) {
  return {{"behavior", "allowAndName"}, {"downloadPath", folder.string()}, {"eventsEnabled", true}};
}

}  // namespace glovebox::agent

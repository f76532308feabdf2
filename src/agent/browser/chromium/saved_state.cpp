#include "agent/browser/chromium/saved_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr int kStateVersion = 1;
constexpr std::size_t kMaxStorageBytes = std::size_t{6} << 20;
constexpr auto kReopenLimit = std::chrono::seconds(10);
constexpr auto kStorageReadLimit = std::chrono::milliseconds(500);

Json storage_area(const std::string& origin) {
  return {{"storageKey", origin}, {"isLocalStorage", true}};
}

// What Chromium reports of a cookie, cut down to what it takes back.
Json settable_cookie(const Json& cookie) {
  Json kept = Json::object();
  for (const char* name : {"name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "priority",
                           "sourceScheme", "sourcePort", "partitionKey"}) {
    if (cookie.contains(name)) kept[name] = cookie[name];
  }
  if (member(cookie, "session") != true) kept["expires"] = member(cookie, "expires");
  return kept;
}

}  // namespace

SavedState::SavedState(DevTools& devtools, ChromiumPage& page)
    : devtools_(devtools), page_(page), tabs_(page.open_tabs()) {
  for (const char* event : {"ItemAdded", "ItemUpdated", "ItemRemoved", "ItemsCleared"}) {
    devtools.on(std::string("DOMStorage.domStorage") + event,
                [this](const std::string&, const Json& params) { storage_changed(params); });
  }
  // restore_storage() wants an empty page for each request.
  devtools.on("Fetch.requestPaused", [this](const std::string& session, const Json& event) {
    if (!is_restoring_storage_ || session == DevTools::kBrowser) return;
    const Json header = {{"name", "Content-Type"}, {"value", "text/html"}};
    devtools_.send(session, "Fetch.fulfillRequest",
                   {{"requestId", member(event, "requestId")},
                    {"responseCode", 200},
                    {"responseHeaders", Json::array({header})},
                    {"body", ""}});
  });
}

void SavedState::storage_changed(const Json& event) {
  const Json& area = member(event, "storageId");
  const std::string origin = string_member(area, "storageKey");
  // A caret marks the separate storage that a site has inside another's frame.
  const bool first_party = origin.starts_with("http") && origin.find('^') == std::string::npos;
  if (member(area, "isLocalStorage") != true || !first_party) return;
  Items& items = storage_[origin];
  const std::string key = string_member(event, "key");
  const auto [first, last] =
      event.contains("key") ? items.equal_range(key) : std::pair(items.begin(), items.end());
  std::for_each(first, last,
                [this](const auto& item) { storage_bytes_ -= item.first.size() + item.second.size(); });
  items.erase(first, last);
  if (event.contains("newValue")) {
    std::string value = string_member(event, "newValue");
    const std::size_t size = key.size() + value.size();
    if (storage_bytes_ + size > kMaxStorageBytes) {
      overflowed_.insert(origin);
    } else {
      storage_bytes_ += size;
      items.emplace(key, std::move(value));
    }
  }
  if (items.empty()) storage_.erase(origin);
}

void SavedState::storage_replaced(const std::string& origin, const Items& items) {
  const Json area = storage_area(origin);
  storage_changed({{"storageId", area}});
  for (const auto& [key, value] : items)
    storage_changed({{"storageId", area}, {"key", key}, {"newValue", value}});
}

// Chromium may not report what a page writes just before it leaves, as a sign-in page does with its token.
Task<> SavedState::read_new_storage() {
  if (tabs_.find_current() == nullptr || tabs_.current().loading == Loading::kAwaitingServer) co_return;
  const std::string origin = std::exchange(tabs_.current().unread_origin, std::string()) + "/";
  if (!origin.starts_with("http")) co_return;
  const auto asked = devtools_.send(tabs_.current().session, "DOMStorage.getDOMStorageItems",
                                    {{"storageId", storage_area(origin)}});
  try {
    const Json stored = co_await tabs_.wait(asked, kStorageReadLimit, std::stop_token());
    Items items;
    for (const Json& entry : member(stored, "entries")) items.emplace(entry.at(0), entry.at(1));
    storage_replaced(origin, items);
  } catch (const Error& problem) {
    if (problem.code() == ErrorCode::kBrowserLost) throw;
  }
}

Task<Json> SavedState::save() {
  const auto asked = devtools_.send(DevTools::kBrowser, "Storage.getCookies");
  co_await read_new_storage();
  const Json jar = co_await devtools_.wait(asked);
  Json cookies = Json::array();
  for (const Json& cookie : member(jar, "cookies")) cookies.push_back(settable_cookie(cookie));
  Json tabs = Json::array();
  for (const Tab& tab : tabs_.all()) {
    tabs.push_back({{"id", tab.id},
                    {"url", tab.url},
                    {"current", &tab == tabs_.find_current()},
                    {"reopen", tab.provenance.may_reopen(tab.url)}});
  }
  Json state = {{"version", kStateVersion},
                {"tabs", std::move(tabs)},
                {"cookies", std::move(cookies)},
                {"local_storage", storage_},
                {"local_storage_overflowed", overflowed_}};
  co_return state;
}

Task<std::string> SavedState::restore(Json state) {
  if (member(state, "version") != kStateVersion) {
    co_return "The browser's saved state is from another version of Glovebox, so its pages, cookies and "
              "local storage did not come back.";
  }
  co_await restore_cookies(member(state, "cookies"));
  co_await restore_storage(member(state, "local_storage"));
  std::string note = co_await restore_tabs(member(state, "tabs"));
  for (const Json& origin : member(state, "local_storage_overflowed")) {
    note += fmt::format("Some local storage of {} was too large to keep.\n", to_text(origin));
  }
  co_return std::string(trim(note));
}

Task<> SavedState::restore_cookies(const Json& cookies) {
  // One at a time, because Chromium refuses a whole list for one cookie that it dislikes.
  std::vector<DevTools::Pending> replies;
  for (const Json& cookie : cookies) {
    replies.push_back(
        devtools_.send(DevTools::kBrowser, "Storage.setCookies", {{"cookies", Json::array({cookie})}}));
  }
  for (const DevTools::Pending& reply : replies) {
    try {
      co_await devtools_.wait(reply);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kDevtoolsRefused) throw;
    }
  }
}

// Storage can be written only from a page of its origin, so each gets an empty one that no server sees.
Task<> SavedState::restore_storage(const Json& origins) {
  if (origins.empty()) co_return;
  const std::string session = tabs_.current().session;
  is_restoring_storage_ = true;
  const OnExit restored([this] { is_restoring_storage_ = false; });
  devtools_.send(session, "Fetch.enable");
  for (auto origin = origins.begin(); origin != origins.end(); ++origin) {
    co_await page_.navigate(origin.key(), std::stop_token());
    co_await wait_for_documents(kReopenLimit);
    const std::string script = fmt::format(
        "for (const [key, value] of Object.entries(JSON.parse({}))) localStorage.setItem(key, value)",
        to_text(to_text(origin.value())));
    const auto written = devtools_.send(session, "Runtime.evaluate", {{"expression", script}});
    co_await devtools_.wait(written);
    // The next navigation comes before Chromium reports these writes, so they are mirrored here.
    storage_replaced(origin.key(), origin->get<Items>());
  }
  co_await page_.navigate("about:blank", std::stop_token());
  co_await wait_for_documents(kReopenLimit);
  devtools_.send(session, "Page.resetNavigationHistory");
  const auto disabled = devtools_.send(session, "Fetch.disable");
  co_await devtools_.wait(disabled);
}

Task<std::string> SavedState::restore_tabs(const Json& tabs) {
  std::string note;
  std::string current;
  for (const Json& saved : tabs) {
    if (&saved != &tabs.front()) co_await tabs_.open();
    const std::string id = string_member(saved, "id");
    const std::string url = string_member(saved, "url");
    if (!id.empty()) tabs_.rename_current(id);
    if (member(saved, "current") == true) current = id;
    if (url == "about:blank") continue;
    if (member(saved, "reopen") == true && url.starts_with("http")) {
      co_await page_.navigate(url, std::stop_token());
    } else {
      note += fmt::format(
          "Tab {} showed {}, which a form submission or an action of unknown outcome led to. It was not "
          "reopened, as that could repeat the action, and is blank now.\n",
          id, quote(url, 500));
    }
  }
  co_await page_.select_tab(current);
  co_await wait_for_documents(kReopenLimit);
  co_return note;
}

Task<> SavedState::wait_for_documents(Duration limit) {
  const Deadline deadline = after(limit);
  const auto is_loading = [](const Tab& tab) { return tab.loading > Loading::kResources && !tab.dialog; };
  for (bool in_time = true; in_time && std::ranges::any_of(tabs_.all(), is_loading);) {
    in_time = co_await devtools_.wait_for_message(deadline, std::stop_token());
  }
}

}  // namespace glovebox::agent

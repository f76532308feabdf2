#include "agent/browser/chromium/saved_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "agent/browser/chromium/reopening.hpp"
#include "agent/browser/chromium/unkept.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {
namespace {

constexpr int kStateVersion = 1;
constexpr std::size_t kMaxCookieBytes = std::size_t{3} << 20;
constexpr auto kStorageReadLimit = std::chrono::milliseconds(500);
// An action waits so long for the copy of what it wrote to IndexedDB. The rest goes on behind later actions.
constexpr auto kDatabaseWait = std::chrono::seconds(2);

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

std::vector<Loss> unkept_in(const Json& state) {
  std::vector<Loss> losses;
  for (const Json& entry : member(state, "unkept")) {
    const std::string origin = string_member(entry, "origin");
    losses.push_back({.text = fmt::format("{} was lost, as {}.", string_member(entry, "what"),
                                          string_member(entry, "why")),
                      .holds_back = !origin.empty() || member(entry, "is_over_limit") == true,
                      .origin = origin});
  }
  // As the first release said it.
  for (const Json& origin : member(state, "local_storage_overflowed"))
    losses.push_back(
        {.text = fmt::format("Some local storage of {} was too large to keep.", to_text(origin))});
  return losses;
}

std::set<std::pair<std::string, std::int64_t>> edits_in(Tabs& tabs, const Tab& tab) {
  std::set<std::pair<std::string, std::int64_t>> edits;
  for (const FrameState* frame : tabs.frames_of(tab)) {
    for (const Json& field : member(frame->draft.content, "fields"))
      edits.emplace(name_of_field(field), integer_member(field, "edit"));
  }
  return edits;
}

}  // namespace

SavedState::SavedState(const Executor& executor, DevTools& devtools, ChromiumPage& page, Toolbox& tools,
                       const ChromiumOptions& options)
    : devtools_(devtools),
      page_(page),
      tabs_(page.open_tabs()),
      tools_(tools),
      databases_(executor, options.scratch_dir / "profile/Default", *options.state_parts),
      saved_tabs_(devtools, tabs_, tools),
      filter_(devtools, tabs_) {
  for (const char* name : {"ItemAdded", "ItemUpdated", "ItemRemoved", "ItemsCleared"}) {
    devtools.on(std::string("DOMStorage.domStorage") + name,
                [this](const std::string& session, const Json& event) {
                  const Tab* tab = tabs_.with_session(session);
                  if (tab == nullptr) return;
                  local_storage_.take_event(*tab, event);
                  session_storage_.take_event(*tab, event);
                });
  }
}

// Chromium may not report what a page writes just before it leaves, as a sign-in page does with its token.
// Nor does it report the session storage that a new tab inherits.
Task<> SavedState::read_new_storage() {
  if (tabs_.find_current() == nullptr || tabs_.current().loading == Loading::kAwaitingServer) co_return;
  const std::string key = std::exchange(tabs_.current().unread_origin, std::string()) + "/";
  if (!key.starts_with("http")) co_return;
  std::vector<std::pair<WebStorage*, DevTools::Pending>> asked;
  const std::array storages = {&local_storage_, &session_storage_};
  asked.reserve(storages.size());
  for (WebStorage* storage : storages) {
    asked.emplace_back(storage, devtools_.send(tabs_.current().session, "DOMStorage.getDOMStorageItems",
                                               {{"storageId", storage->storage_id(key)}}));
  }
  try {
    for (const auto& question : asked) {
      const Json stored = co_await tabs_.wait(question.second, kStorageReadLimit, std::stop_token());
      WebStorage::Items items;
      for (const Json& entry : member(stored, "entries")) items.emplace(entry.at(0), entry.at(1));
      question.first->replace(tabs_.current(), key, items);
    }
  } catch (const Error& problem) {
    if (problem.code() == ErrorCode::kBrowserLost) throw;
  }
}

Task<Json> SavedState::save() {
  const auto asked = devtools_.send(DevTools::kBrowser, "Storage.getCookies");
  const bool was_copying = databases_.is_copying();
  const bool has_new_records = databases_.copy_changes();
  co_await read_new_storage();
  const Json jar = co_await devtools_.wait(asked);
  if (has_new_records) co_await chromium_version();
  if (has_new_records && !was_copying) co_await databases_.wait_for_copy(after(kDatabaseWait));
  const bool has_new_items = take_writes();
  Json tabs = co_await saved_tabs_.describe(has_new_records || has_new_items);
  Json state = changed_storage(jar);
  state[browser_state::kPages]["tabs"] = std::move(tabs);
  if (databases_.is_copying()) state[browser_state::kMoreFollows] = true;
  co_return state;
}

Task<Json> SavedState::save_storage() {
  co_await chromium_version();
  databases_.copy_changes();
  Json jar;
  do {
    co_await databases_.wait_for_copy(kNever);
    const auto asked = devtools_.send(DevTools::kBrowser, "Storage.getCookies");
    jar = co_await devtools_.wait(asked);
  } while (databases_.is_copying());
  co_return changed_storage(jar);
}

bool SavedState::take_writes() {
  const bool has_local_write = local_storage_.take_write();
  return session_storage_.take_write() || has_local_write;
}

Json SavedState::changed_storage(const Json& jar) {
  Json cookies = Json::array();
  Json unkept = Json::array();
  std::size_t cookie_bytes = 0;
  for (const Json& cookie : member(jar, "cookies")) {
    cookie_bytes += static_cast<std::size_t>(integer_member(cookie, "size"));
    cookies.push_back(settable_cookie(cookie));
  }
  if (cookie_bytes > kMaxCookieBytes) {
    cookies.clear();
    unkept.push_back(unkept_storage("The cookie jar", "the limit for all cookies is 3 MiB", "", true));
  }
  session_storage_.forget_closed_tabs(tabs_);
  local_storage_.list_unkept(unkept);
  session_storage_.list_unkept(unkept);
  databases_.list_unkept(unkept);

  Json state = {{"version", kStateVersion}, {"cookies", std::move(cookies)}, {"unkept", std::move(unkept)}};
  if (local_storage_.take_change()) state["local_storage"] = local_storage_.sites(nullptr);
  if (session_storage_.take_change()) {
    Json& by_tab = state[browser_state::kPages]["session_storage"] = Json::object();
    for (const Tab& tab : tabs_.all()) by_tab[tab.id] = session_storage_.sites(&tab);
  }
  databases_.add_changes(state);
  if (state.contains("indexed_db")) state["chromium"] = chromium_version_;
  return state;
}

// Its first number, from a name such as "Chrome/140.0.1.2".
Task<int> SavedState::chromium_version() {
  if (chromium_version_ != 0) co_return chromium_version_;
  const auto asked = devtools_.send(DevTools::kBrowser, "Browser.getVersion");
  const Json version = co_await devtools_.wait(asked);
  const std::string product = string_member(version, "product");
  const std::string numbers = product.substr(product.find('/') + 1);
  chromium_version_ = static_cast<int>(parse_count(numbers.substr(0, numbers.find('.'))).value_or(0));
  co_return chromium_version_;
}

Task<std::vector<Loss>> SavedState::restore(Json state) {
  std::vector<Loss> losses = unkept_in(state);
  if (state.contains("version") && state["version"] != kStateVersion) {
    losses.push_back({.text = "The browser's saved state is from another version of Glovebox, so its pages, "
                              "cookies and storage did not come back.",
                      .holds_back = true});
    co_return losses;
  }
  co_await restore_cookies(member(state, "cookies"), losses);
  const std::vector<Loss> unrestored = co_await databases_.restore(state);
  losses.insert(losses.end(), unrestored.begin(), unrestored.end());
  if (!member(state, "indexed_db").empty()) {
    const int version = co_await chromium_version();
    if (version < integer_member(state, "chromium"))
      losses.push_back(
          {.text = "IndexedDB was saved by a newer Chromium, so this one may empty it.", .holds_back = true});
  }
  Reopening reopening(devtools_, page_, tools_, filter_, losses);
  co_await reopening.store(local_storage_, member(state, "local_storage"));
  co_await reopening.reopen(member(state, "tabs"), session_storage_, member(state, "session_storage"));
  // What came with the reopening is not the next action's doing.
  take_writes();
  co_await saved_tabs_.describe(true);
  for (const Tab& tab : tabs_.all()) {
    // A page that is still on its way is the one that was reopened.
    const int documents = tab.documents + (tab.loading == Loading::kAwaitingServer ? 1 : 0);
    reopened_[tab.id] = {tab.main_frame, documents, edits_in(tabs_, tab)};
  }
  co_return losses;
}

Task<> SavedState::restore_cookies(const Json& cookies, std::vector<Loss>& losses) {
  // One at a time, because Chromium refuses a whole list for one cookie that it dislikes.
  std::vector<DevTools::Pending> replies;
  for (const Json& cookie : cookies) {
    replies.push_back(
        devtools_.send(DevTools::kBrowser, "Storage.setCookies", {{"cookies", Json::array({cookie})}}));
  }
  for (std::size_t at = 0; at < replies.size(); ++at) {
    try {
      co_await devtools_.wait(replies[at]);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kDevtoolsRefused) throw;
      losses.push_back({.text = fmt::format("The browser refused to take back a cookie of {}.",
                                            quote(string_member(cookies[at], "domain")))});
    }
  }
}

Bearing SavedState::bearing_of(const Loss& loss) {
  const Tab* current = tabs_.find_current();
  if (loss.tab.empty()) {
    const bool is_here = loss.origin.empty() || current == nullptr || current->origin == loss.origin;
    return is_here ? Bearing::kHere : Bearing::kElsewhere;
  }
  const Tab* tab = tabs_.with_id(loss.tab);
  const auto reopened = reopened_.find(loss.tab);
  if (reopened == reopened_.end()) return Bearing::kHere;
  const Reopened& then = reopened->second;
  if (tab == nullptr || tab->main_frame != then.main_frame || tab->documents > then.documents)
    return Bearing::kPast;
  for (const FrameState* frame : tabs_.frames_of(*tab)) {
    for (const Json& field : member(frame->draft.content, "fields")) {
      const std::pair edit(loss.field, integer_member(field, "edit"));
      if (!loss.field.empty() && !then.edits.contains(edit) && name_of_field(field) == loss.field)
        return Bearing::kMended;
    }
  }
  return tab == current ? Bearing::kHere : Bearing::kElsewhere;
}

}  // namespace glovebox::agent

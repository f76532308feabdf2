#include "agent/browser/chromium/reopening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kReopenLimit = std::chrono::seconds(10);
constexpr auto kRefillLimit = std::chrono::seconds(30);
// A page that saves as one types mostly waits for a pause first.
constexpr auto kAutosaveWait = std::chrono::seconds(2);

// A flag of a saved tab, and what it means once the page has been loaded anew.
constexpr std::array<std::pair<const char*, const char*>, 5> kForgotten = {{
    {"has_unkept_changes",
     "what clicks and keys had changed in the page, such as a choice or an open step, is undone"},
    {"has_dialog", "a dialog was open, and is gone with no answer"},
    {"is_sending",
     "a form had been sent and not yet answered, so its outcome is unknown. Check before you send it again"},
    {"was_used_by_hand", "what a person entered in a takeover is gone"},
    {"has_too_many_drafts", "the fields lost their values, as the limit for all tabs' fields is 2 MiB"},
}};

bool is_reopened(const Json& saved) {
  return member(saved, "reopen") == true && string_member(saved, "url").starts_with("http");
}

std::string_view without_query(std::string_view url) {
  return url.substr(0, url.find_first_of("?#"));
}

bool has_value_to_put_back(const Json& drafts) {
  return std::any_of(drafts.begin(), drafts.end(), [](const Json& draft) {
    const Json& fields = member(draft, "fields");
    return std::any_of(fields.begin(), fields.end(),
                       [](const Json& one) { return !one.contains("whyLost"); });
  });
}

}  // namespace

void Reopening::lose(const std::string& tab, std::string text) {
  losses_.push_back({.text = std::move(text), .holds_back = true, .tab = tab});
}

void Reopening::lose(std::vector<Loss> more) {
  std::ranges::move(more, std::back_inserter(losses_));
}

// Storage can be written only from a page of its origin, so each gets an empty one that no server sees.
Task<> Reopening::store(WebStorage& storage, const Json& sites) {
  if (sites.empty()) co_return;
  const std::string session = tabs_.current().session;
  co_await filter_.apply(RequestFilter::Rule::kEmptyPages);
  for (auto site = sites.begin(); site != sites.end(); ++site) {
    co_await page_.navigate(site.key(), std::stop_token());
    co_await wait_for_documents();
    const auto written =
        devtools_.send(session, "Runtime.evaluate", {{"expression", storage.script_to_store(site.value())}});
    const Json reply = co_await devtools_.wait(written);
    // The next navigation comes before Chromium reports these writes, so they are mirrored here.
    storage.replace(tabs_.current(), site.key(), site->get<WebStorage::Items>());
    if (reply.contains("exceptionDetails")) {
      losses_.push_back(
          {.text = fmt::format("The browser refused some of the storage of {}.", quote(site.key())),
           .holds_back = true});
    }
  }
  co_await page_.navigate("about:blank", std::stop_token());
  co_await wait_for_documents();
  devtools_.send(session, "Page.resetNavigationHistory");
  filter_.lift(tabs_.current());
}

Task<> Reopening::reopen(const Json& tabs, WebStorage& session_storage, const Json& sites_by_tab) {
  std::string current;
  for (const Json& saved : tabs) {
    if (&saved != &tabs.front()) co_await tabs_.open();
    const std::string id = string_member(saved, "id");
    if (!id.empty()) tabs_.rename_current(id);
    if (member(saved, "current") == true) current = id;
    try {
      co_await store(session_storage, member(sites_by_tab, id));
      co_await open_page(saved);
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kBrowserLost) throw;
      if (const Tab* tab = tabs_.with_id(id)) filter_.lift(*tab);
      lose(id, fmt::format("Tab {} could not be opened again. {}", id, problem.what()));
    }
  }
  co_await page_.select_tab(current);
  co_await wait_for_documents();
  if (const auto failure = tools_.reporter().take_navigation_failure()) lose(current, *failure);

  const Deadline deadline = after(kRefillLimit);
  for (const Json& saved : tabs) {
    const std::string id = string_member(saved, "id");
    note_what_pages_forget(saved);
    try {
      co_await refill_page(saved, deadline);
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kBrowserLost) throw;
      lose(lose_fields(id, member(saved, "drafts"), "the page did not answer"));
    }
    const Tab* tab = tabs_.with_id(id);
    if (tab == nullptr) continue;
    filter_.lift(*tab);
    if (const std::string held = filter_.take_held(*tab); !held.empty()) {
      lose(id,
           fmt::format("As tab {} came back, its page tried to send something to {}. That was held back, so "
                       "that nothing is sent twice.",
                       id, quote(held)));
    }
  }
  if (tabs_.current().id != current) co_await page_.select_tab(current);
}

Task<> Reopening::open_page(const Json& saved) {
  const std::string id = string_member(saved, "id");
  const std::string shown = string_member(saved, "url");
  if (shown == "about:blank") co_return;
  const std::string url = is_reopened(saved) ? shown : string_member(saved, "instead");
  if (!is_reopened(saved)) {
    std::string why = string_member(saved, "why_shut");
    if (why.empty())
      why = shown.starts_with("http") ? "that would submit its form again"
                                      : "only the page that made it had it";
    lose(id, fmt::format("Tab {} showed {}. It was not reopened, as {}. The tab {}.", id, quote(shown, 500),
                         why, url.empty() ? "is blank now" : "shows " + quote(url, 500) + " instead"));
  }
  if (!url.starts_with("http")) co_return;
  // Such a page may be one that submits a form by itself.
  if (!is_reopened(saved) || member(saved, "has_sent_data") == true)
    co_await filter_.apply(RequestFilter::Rule::kNoPosts);
  co_await page_.navigate(url, std::stop_token());
}

void Reopening::note_what_pages_forget(const Json& saved) {
  const std::string id = string_member(saved, "id");
  for (const auto& [flag, meaning] : kForgotten) {
    if (member(saved, flag) == true) lose(id, fmt::format("In tab {}, {}.", id, meaning));
  }
}

bool Reopening::is_where_it_was(const Json& saved, const Tab& tab) {
  if (!is_reopened(saved)) return false;
  const std::string url = string_member(saved, "url");
  if (!tab.origin.starts_with("http")) {
    lose(tab.id, fmt::format("Tab {} showed {}, which has not loaded again.", tab.id, quote(url, 500)));
    return false;
  }
  if (without_query(tab.url) != without_query(url))
    lose(tab.id, fmt::format("Tab {} showed {}, which now leads to {}.", tab.id, quote(url, 500),
                             quote(tab.url, 500)));
  return without_fragment(tab.url) == without_fragment(url);
}

Task<> Reopening::refill_page(const Json& saved, Deadline deadline) {
  const std::string id = string_member(saved, "id");
  const Json& drafts = member(saved, "drafts");
  const Tab* tab = tabs_.with_id(id);
  if (tab == nullptr || !is_where_it_was(saved, *tab)) {
    lose(lose_fields(id, drafts, "its page did not come back"));
    co_return;
  }
  if (drafts.empty()) co_return;
  tabs_.select(*tab);
  co_await tools_.reporter().wait_for_page(Duration::zero(), std::stop_token());
  if (has_value_to_put_back(drafts)) {
    co_await filter_.apply(RequestFilter::Rule::kOnlyReads);
    std::vector<Loss> unfilled = co_await put_fields_back(page_, tools_, drafts, deadline);
    lose(std::move(unfilled));
    if (member(saved, "has_sent_data") == true) co_await sleep_for(kAutosaveWait);
  } else {
    lose(lose_fields(id, drafts, ""));
  }
  std::vector<Loss> unscrolled = co_await put_views_back(page_, tools_, drafts);
  lose(std::move(unscrolled));
}

Task<> Reopening::wait_for_documents() {
  const Deadline deadline = after(kReopenLimit);
  const auto is_loading = [](const Tab& tab) { return tab.loading > Loading::kResources && !tab.dialog; };
  for (bool in_time = true; in_time && std::ranges::any_of(tabs_.all(), is_loading);) {
    in_time = co_await devtools_.wait_for_message(deadline, std::stop_token());
  }
}

}  // namespace glovebox::agent

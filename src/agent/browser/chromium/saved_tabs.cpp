#include "agent/browser/chromium/saved_tabs.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxAddressBytes = 32 * std::size_t{1024};
constexpr std::size_t kMaxDraftBytes = std::size_t{2} << 20;  // of all tabs
constexpr auto kOpenerLimit = std::chrono::milliseconds(500);

}  // namespace

Task<Json> SavedTabs::describe(bool has_stored) {
  std::vector<FrameId> in_doubt;
  for (const Tab& tab : tabs_.all()) {
    if (!tab.opener.empty() && tab.documents == 1 && !tab.provenance.may_reopen(tab.url) &&
        !std::exchange(seen_[tab.main_frame].has_asked_opener, true))
      in_doubt.push_back(tab.main_frame);
  }
  for (const FrameId& frame : in_doubt) co_await ask_opener(frame);
  std::erase_if(seen_, [this](const auto& entry) { return tabs_.with_main_frame(entry.first) == nullptr; });

  Json described = Json::array();
  std::size_t room = kMaxDraftBytes;
  for (const Tab& tab : tabs_.all()) {
    note_changes(tab, has_stored);
    Json entry = describe_place(tab);
    Json drafts = drafts_of(tab, room);
    const bool is_sending = tab.loading == Loading::kAwaitingServer &&
                            (tab.provenance.is_sending() || !tab.provenance.may_reopen(tab.loading_url));
    const std::map<std::string, bool> flags = {
        {"has_too_many_drafts", drafts.is_null()},
        {"has_unkept_changes", seen_[tab.main_frame].has_unkept_changes},
        {"has_sent_data", tab.writes_sent > 0},
        {"has_dialog", tab.dialog.has_value()},
        {"is_sending", is_sending},
        {"was_used_by_hand", tabs_.frames_of(tab).front()->draft.was_used_by_hand}};
    for (const auto& [name, is_set] : flags) {
      if (is_set) entry[name] = true;
    }
    if (!drafts.empty()) entry["drafts"] = std::move(drafts);
    described.push_back(std::move(entry));
  }
  co_return described;
}

// Chromium does not say whether a link or a form opened a tab. It was a link if the opener has one to there.
Task<> SavedTabs::ask_opener(FrameId main_frame) {
  const Tab* tab = tabs_.with_main_frame(main_frame);
  const Tab* opener = tab != nullptr ? tabs_.with_main_frame(tab->opener) : nullptr;
  if (opener == nullptr) co_return;
  const std::string url = tab->url;
  const std::string script =
      fmt::format("[...document.links].some((link) => link.href === {})", to_text(url));
  const auto asked = devtools_.send(opener->session, "Runtime.evaluate", {{"expression", script}});
  const Deadline deadline = after(kOpenerLimit);
  for (bool in_time = true; in_time && !asked->ready;)
    in_time = co_await devtools_.wait_for_message(deadline, std::stop_token());
  Tab* still_open = tabs_.with_main_frame(main_frame);
  if (still_open != nullptr && member(member(asked->result, "result"), "value") == true)
    still_open->provenance.asked_for(url);
}

// Input that changed the page, and was neither stored nor sent, is known only to the page's own scripts.
void SavedTabs::note_changes(const Tab& tab, bool has_stored) {
  Seen& seen = seen_[tab.main_frame];
  const bool is_same_document = std::exchange(seen.documents, tab.documents) == tab.documents;
  const bool is_same_url = std::exchange(seen.url, tab.url) == tab.url;
  const bool has_sent = std::exchange(seen.writes_sent, tab.writes_sent) < tab.writes_sent;
  if (!is_same_document || !is_same_url) seen.has_unkept_changes = false;
  for (FrameState* frame : tabs_.frames_of(tab)) {
    const bool has_change = std::exchange(frame->draft.has_new_change, false) && !has_stored && !has_sent;
    const bool has_choice = std::exchange(frame->draft.has_new_choice, false) && is_same_url;
    seen.has_unkept_changes = seen.has_unkept_changes || has_change || has_choice;
  }
}

Json SavedTabs::describe_place(const Tab& tab) {
  const Provenance& provenance = tab.provenance;
  const bool awaits_first_page =
      tab.url == "about:blank" && tab.loading == Loading::kAwaitingServer && !provenance.is_sending();
  const std::string& url = awaits_first_page ? tab.loading_url : tab.url;
  Json place = {{"id", tab.id}, {"current", &tab == tabs_.find_current()}};
  if (provenance.may_reopen(url) && url.size() <= kMaxAddressBytes) {
    place.update({{"url", url}, {"reopen", true}});
    return place;
  }
  // This address is only ever shown, and a form may have put a password in it.
  place.update({{"url", tools_.script().passwords().apply(clip(url, kMaxAddressBytes))}, {"reopen", false}});
  if (provenance.may_reopen(url)) place["why_shut"] = "its address is over 32 KiB";
  const std::string& before = provenance.last_safe_page();
  if (!before.empty() && before.size() <= kMaxAddressBytes) place["instead"] = before;
  return place;
}

// The main frame's comes first. Null if they do not fit.
Json SavedTabs::drafts_of(const Tab& tab, std::size_t& room) {
  Json drafts = Json::array();
  std::size_t bytes = 0;
  for (const FrameState* frame : tabs_.frames_of(tab)) {
    if (!frame->draft.content.is_object()) continue;
    bytes += frame->draft.bytes;
    if (bytes > room) return nullptr;
    drafts.push_back(frame->draft.content);
  }
  room -= bytes;
  return drafts;
}

}  // namespace glovebox::agent

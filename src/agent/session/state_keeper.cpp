#include "agent/session/state_keeper.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/browser_state.hpp"

namespace glovebox::agent {
namespace {

// A page may store something just after its action has ended, and Chromium reports a large write late.
constexpr auto kSecondLookDelay = std::chrono::milliseconds(500);

void keep_pages_shut(Json& state) {
  if (!state.contains("tabs")) return;
  for (Json& tab : state["tabs"]) {
    tab.update({{"reopen", false}, {"why_shut", "the browser keeps ending with it open"}});
    tab.erase("instead");
  }
}

// A form that is sent by GET puts what was typed in its address, and so may a server.
void hide_typed_addresses(Json& tabs, const SecretMask& typed) {
  if (typed.secrets().empty()) return;
  for (Json& tab : tabs) {
    for (const char* name : {"instead", "url"}) {
      const std::string url = string_member(tab, name);
      const std::string page = url.substr(0, url.find_first_of("?#"));
      const std::string hidden = page + typed.in_text(url.substr(page.size()));
      if (hidden == url) continue;
      tab[name] = name == std::string_view("url") ? hidden : page;
      if (name == std::string_view("url") && member(tab, "reopen") == true)
        tab.update(
            {{"reopen", false}, {"instead", page}, {"why_shut", "its address holds what a person typed"}});
    }
  }
}

}  // namespace

StateKeeper::StateKeeper(Executor executor, Browser& browser, const SessionGuard& guard,
                         const Takeover& takeover, LossNotices& notices, std::function<void(Json)> send_late)
    : executor_(std::move(executor)),
      browser_(browser),
      guard_(guard),
      takeover_(takeover),
      notices_(notices),
      send_late_(std::move(send_late)) {}

Task<> StateKeeper::restore(door::to_agent::Attach order) {
  if (order.state_is_lost)
    notices_.add({.text = "The pages, cookies and storage could not be restored.", .holds_back = true});
  if (!order.state.is_object()) co_return;
  Json& state = order.state;
  if (member(state, browser_state::kPages).is_object()) pages_ = state[browser_state::kPages];
  state.erase(browser_state::kPages);
  // A saved login has no sections, and the first release kept them with the storage. Either way, the session
  // has yet to store a state of its own in this form.
  storage_is_unsent_ = !pages_.contains("tabs");
  storage_ = state;
  for (const std::string_view name : browser_state::kPageSections) storage_.erase(name);
  storage_.erase("local_storage_overflowed");
  state.update(pages_);

  notices_.load(member(pages_, "losses"));
  if (member(pages_, "is_taken_over") == true)
    notices_.add(
        {.text = "A person was using the browser, and what they did in it is lost.", .holds_back = true});
  if (!order.reopen_pages) keep_pages_shut(state);
  try {
    std::vector<Loss> losses = co_await browser_.restore_state(std::move(state));
    for (Loss& loss : losses) notices_.add(std::move(loss));
  } catch (const std::exception& problem) {
    notices_.add(
        {.text = fmt::format("The pages, cookies and storage could not all be restored: {}", problem.what()),
         .holds_back = true});
  }
  // The browser starts without what it listed there, so a site that outgrows a limit again is told again.
  if (!member(storage_, "unkept").empty()) storage_is_unsent_ = true;
  storage_.erase("unkept");
}

Task<Json> StateKeeper::changes() {
  if (takeover_.has_unmasked_input()) co_return Json();
  bool more_follows = false;
  try {
    Json state = co_await browser_.save_state();
    more_follows = state.erase(browser_state::kMoreFollows) > 0;
    // A person has come meanwhile. The next save describes the tabs again.
    if (takeover_.has_unmasked_input()) {
      state[browser_state::kPages].erase("tabs");
    } else {
      take_section("is_taken_over", false);
    }
    take(std::move(state));
  } catch (const std::exception& problem) {
    spdlog::warn("the browser's state was not saved: {}", problem.what());
  }
  take_section("losses", notices_.untold());
  second_look_.set(after(kSecondLookDelay), [this] { begin_late_save(); });
  const bool announces = more_follows && !std::exchange(has_announced_, true);
  if (more_follows) begin_late_save();
  co_return take_unsent(announces);
}

Json StateKeeper::changed_notices() {
  take_section("losses", notices_.untold());
  return take_unsent(false);
}

void StateKeeper::begin_late_save() {
  if (!std::exchange(is_saving_late_, true)) spawn(executor_, save_late());
}

Task<> StateKeeper::save_late() {
  try {
    Json storage = co_await browser_.save_storage();
    take(std::move(storage));
  } catch (const std::exception& problem) {
    spdlog::warn("the browser's storage was not saved: {}", problem.what());
  }
  const bool is_awaited = std::exchange(has_announced_, false);
  if (Json state = take_unsent(is_awaited); !state.is_null()) {
    state[browser_state::kIsLate] = true;
    send_late_(std::move(state));
  }
  is_saving_late_ = false;
  saved_late_.notify();
}

Task<> StateKeeper::wait_until_sent() {
  second_look_.cancel();
  while (is_saving_late_) co_await saved_late_.wait();
}

void StateKeeper::note_person() {
  if (member(pages_, "is_taken_over") == true) return;
  pages_["is_taken_over"] = true;
  unsent_sections_.erase("is_taken_over");
  send_late_({{browser_state::kPages, {{"is_taken_over", true}}},
              {browser_state::kIsLate, true},
              {browser_state::kMoreFollows, has_announced_}});
}

void StateKeeper::take(Json state) {
  Json pages = std::move(state[browser_state::kPages]);
  state.erase(browser_state::kPages);
  if (pages.contains("tabs")) hide_typed_addresses(pages["tabs"], guard_.typed_mask());
  for (auto section = pages.begin(); section != pages.end(); ++section)
    take_section(section.key(), std::move(section.value()));

  const Json& warned = member(storage_, "unkept");
  for (const Json& entry : member(state, "unkept")) {
    if (member(entry, "is_over_limit") != true ||
        std::find(warned.begin(), warned.end(), entry) != warned.end())
      continue;
    notices_.warn(fmt::format("{} is too large to outlast a suspend or a crash: {}.",
                              string_member(entry, "what"), string_member(entry, "why")));
  }
  for (auto part = state.begin(); part != state.end(); ++part) {
    Json& known = storage_[part.key()];
    if (known == part.value() || (known.is_null() && part->is_array() && part->empty())) continue;
    known = std::move(part.value());
    storage_is_unsent_ = true;
  }
}

void StateKeeper::take_section(const std::string& name, Json value) {
  Json& known = pages_[name];
  if (known == value || (known.is_null() && (value == false || value.empty()))) return;
  if (name == "next_ref" && known.is_number() &&
      value.get<std::int64_t>() - known.get<std::int64_t>() < kMaxUnsavedRefs)
    return;
  known = std::move(value);
  unsent_sections_.insert(name);
}

Json StateKeeper::take_unsent(bool even_if_empty) {
  Json state;
  if (std::exchange(storage_is_unsent_, false)) state = storage_;
  if (even_if_empty || state.is_object() || !unsent_sections_.empty())
    state[browser_state::kPages] = Json::object();
  for (const std::string& name : std::exchange(unsent_sections_, {}))
    state[browser_state::kPages][name] = pages_[name];
  if (has_announced_ && !state.is_null()) state[browser_state::kMoreFollows] = true;
  return state;
}

}  // namespace glovebox::agent

#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/toolbox.hpp"
#include "glovebox/base/text.hpp"

// Approvals for the actions that no page script leads, and pictures without secrets.

namespace glovebox::agent {
namespace {

std::string site_of(const std::string& url) {
  if (!url.starts_with("http")) return "a blank page";
  const std::string rest = url.substr(url.find("//") + 2);
  const std::string authority = rest.substr(0, rest.find_first_of("/?#"));
  return authority.substr(authority.rfind('@') + 1);
}

}  // namespace

Task<> Toolbox::approve(Confirm level, std::string what) {
  if (guard_.confirm() < level) co_return;
  const Activity before = page_.activity();
  const std::string summary = fmt::format("{}, on {}.", script_.passwords().apply(what), site_of(before.url));
  co_await guard_.require_approval(summary);
  const Activity now = page_.activity();
  const auto words = [](const Activity& state) { return state.dialog.value_or(Dialog()).message; };
  // A sign-in dialog opens a moment before the server's refusal becomes the tab's page.
  const auto place = [](const Activity& state) {
    return state.dialog && state.dialog->is_sign_in() ? state.dialog->origin : state.url;
  };
  if (now.tab_id != before.tab_id || place(now) != place(before) || words(now) != words(before))
    throw Error(ErrorCode::kRefused,
                "Not done: the page changed while the approval was waiting. Take a new snapshot.");
}

// The frames are asked what their fields hold, so that none learns what was typed on another site.
Task<> Toolbox::hide_typed(std::vector<std::string> typed) {
  const std::vector<Frame> frames = page_.frames();
  for (const Frame& frame : frames) {
    try {
      const Json reply = co_await script_.call(frame.id, "filledFields", Json::object(), std::stop_token());
      Json request = {{"hide", Json::array()}};
      for (const Json& held : member(reply, "values")) {
        const std::string value = to_lower(held.get<std::string>());
        request["hide"].push_back(std::ranges::any_of(typed, [&value](const std::string& run) {
          return value.find(to_lower(run)) != std::string::npos ||
                 to_lower(run).find(value) != std::string::npos;
        }));
      }
      co_await script_.call(frame.id, "hideFields", std::move(request), std::stop_token());
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kBrowserLost) throw;
    }
  }
}

Task<std::string> Toolbox::cover_secrets(bool for_print, std::stop_token stop) {
  if (guard_.secrets_version() == 0) co_return "";
  // A frame's script masks the secrets of its own site. It is never told another's, so cannot cover those.
  const std::string text = co_await script_.visible_text(stop);
  if (guard_.mask().in_text(text) != text)
    throw Error(ErrorCode::kRefused,
                "No picture was made: the page shows a secret that cannot be blanked. Use browser_snapshot.");
  std::int64_t covered = 0;
  const std::vector<Frame> frames = page_.frames();
  for (const Frame& frame : frames) {
    Json request = {{"forPrint", for_print}};
    const Json reply = co_await script_.call(frame.id, "coverSecrets", std::move(request), stop);
    covered += integer_member(reply, "covered");
  }
  co_return covered == 0 ? "" : "\nThe parts of the page that show a secret are blank.";
}

}  // namespace glovebox::agent

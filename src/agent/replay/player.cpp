#include "glovebox/agent/replay/player.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// While it was recorded, the page had the time of a model call to get ready for each step.
constexpr auto kPatience = std::chrono::milliseconds(1500);
constexpr auto kLookPause = std::chrono::milliseconds(50);

class Player {
 public:
  Player(const Script& script, IntentParameters parameters, StepRunner act, TurnContext& turn,
         PageInspector& inspector)
      : script_(script),
        act_(std::move(act)),
        turn_(turn),
        inspector_(inspector),
        parameters_(std::move(parameters)) {
    for (std::size_t index = 0; index < parameters_.values().size(); ++index) {
      if (index >= script.values.size() ||
          script.values[index] != fingerprint_of(parameters_.values()[index]))
        changed_.insert(index);
    }
  }

  Task<Playback> run() {
    for (const std::size_t index : script_.pinned) {
      if (changed_.contains(index))
        played_.difference = fmt::format("It holds only for another value in the place of {}.",
                                         quote(parameters_.values()[index]));
    }
    for (const ScriptStep& step : script_.steps) {
      if (played_.difference.empty()) played_.difference = co_await run_step(step);
    }
    if (played_.difference.empty()) played_.difference = script_.why_partial;
    const ScriptStep end{.page = script_.end};
    Json none;
    if (played_.difference.empty()) played_.difference = co_await wait_for_fit(end, none);
    co_return played_;
  }

 private:
  Task<std::string> run_step(const ScriptStep& step) {
    if (replay_of(step.tool, step.input) != Replay::kRecorded)
      co_return fmt::format("The next step is a call to {} that cannot be replayed.", clip(step.tool, 50));
    Json input = fill_placeholders_in(step.input, parameters_.values());
    if (replay_traits(step.tool).is_program)
      input["script"] = parameters_.fill_python(string_member(step.input, "script"));
    const std::string difference = co_await wait_for_fit(step, input);
    if (!difference.empty()) co_return difference;
    const auto result = co_await act_(step.tool, std::move(input));
    if (!result || result->is_error) co_return "The last step failed.";
    ++played_.steps;
    const std::string text = result->text();
    played_.summary += (played_.summary.empty() ? "" : " ") + text.substr(0, text.find('\n'));
    for (const TargetFingerprint& target : step.targets) {
      if (enters_text(step)) filled_.emplace(target.role, to_lower(parameters_.fill(target.name)));
    }
    co_return "";
  }

  Task<std::string> wait_for_fit(const ScriptStep& step, Json& input) {
    const Deadline deadline = after(kPatience);
    for (;;) {
      std::string difference;
      try {
        difference = co_await fit(step, input);
      } catch (const Error& problem) {
        difference = "The page could not be read. " + problem.message();
      }
      if (difference.empty() || Clock::now() >= deadline || turn_.stopped()) co_return difference;
      co_await sleep_for(kLookPause, turn_.stop());
    }
  }

  // Puts the ref of each control into the input, so that the tool refuses one that changes after this.
  Task<std::string> fit(const ScriptStep& step, Json& input) {
    PageSummary page = co_await inspector_.summarize(turn_.stop());
    if (!last_page_ && !script_.start_url.empty() && script_.start_url != fingerprint_of(page.url))
      co_return "It holds only from another page.";
    std::string difference =
        page_difference(step.page, last_page_ ? &*last_page_ : nullptr, page, parameters_);
    for (const TargetFingerprint& target : step.targets) {
      if (difference.empty()) difference = co_await fit_target(target, input);
    }
    if (difference.empty()) last_page_ = std::move(page);
    co_return difference;
  }

  Task<std::string> fit_target(const TargetFingerprint& recorded, Json& input) {
    Control wanted{.role = recorded.role, .name = parameters_.fill(recorded.name)};
    wanted.is_former_name = script_.has_former_names;
    std::vector<Control> found;
    // The first look finds which it is, and the second describes that one.
    for (int look = 0; look < 2; ++look) {
      std::vector<Control> alike = co_await inspector_.find_alike(wanted, turn_.stop());
      found = in_same_place(recorded, std::move(alike), parameters_);
      if (found.size() != 1 || (look > 0 && found.front().ref != wanted.ref)) {
        co_return fmt::format("The page has {} {} {} in the place where one was.",
                              found.empty() ? "no" : "more than one", wanted.role, quote(wanted.name));
      }
      wanted.ref = found.front().ref;
    }
    if (!recorded.place.empty())
      input[Json::json_pointer(recorded.place)] =
          fmt::format("{} {} [{}]", wanted.role, quote(wanted.name), wanted.ref);
    co_return target_difference(recorded, found.front(), filled_, parameters_, changed_);
  }

  const Script& script_;
  StepRunner act_;
  TurnContext& turn_;
  PageInspector& inspector_;
  IntentParameters parameters_;
  std::set<std::size_t> changed_;
  std::optional<PageSummary> last_page_;
  FilledFields filled_;
  Playback played_;
};

}  // namespace

Task<Playback> play(const Script& script, IntentParameters parameters, StepRunner run_step, TurnContext& turn,
                    PageInspector& inspector) {
  Player player(script, std::move(parameters), std::move(run_step), turn, inspector);
  co_return co_await player.run();
}

}  // namespace glovebox::agent

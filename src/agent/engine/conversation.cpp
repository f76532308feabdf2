#include "glovebox/agent/engine/conversation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kSystemPrompt.hpp"
#include "glovebox/agent/engine/output_check.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/tools.hpp"
#include "summary.hpp"
#include "user_message.hpp"

namespace glovebox::agent {
namespace {

constexpr int kMaxRepairs = 2;
constexpr int kMaxSameFailures = 4;
constexpr std::int64_t kFewestTokensKept = 500;

// Records as much of the reply as may be kept.
void record_reply(TurnContext& turn, const ModelReply& reply) {
  Json content =
      without_blank_text(reply.is_finished() ? reply.content : blocks_of_type(reply.content, "text"));
  if (!content.empty())
    turn.record(journal::Message{journal::Role::kAssistant, std::move(content), reply.stop_reason});
}

// An outcome means that none of its calls may run.
std::optional<Outcome> outcome_of(const ModelReply& reply) {
  if (!reply.is_cut_short()) {
    if (reply.stop_reason == "pause_turn" || reply.has_calls()) return std::nullopt;
    return Outcome::completed(text_in(reply.content));
  }
  Outcome outcome = Outcome::limit(
      reply.stop_reason == "max_tokens"
          ? Error(ErrorCode::kMaxTokens,
                  "The model's reply was cut at max_tokens. Ask for less, or raise [model] max_tokens.")
          : Error(ErrorCode::kContextFull,
                  "The reply filled the model's context window. Send the next intent to go on, and lower "
                  "[model] context_tokens."));
  outcome.text = text_in(reply.content);
  return outcome;
}

// The Claude Code CLI puts its server's name in front.
std::string without_server(const std::string& name) {
  return name.starts_with("mcp__") && name.rfind("__") > 4 ? name.substr(name.rfind("__") + 2) : name;
}

}  // namespace

Conversation::Conversation(TurnContext& turn, ModelClient& client, Briefing briefing)
    : turn_(turn),
      client_(client),
      briefing_(std::move(briefing)),
      system_prompt_(std::string(embedded::kSystemPrompt) + briefing_.instructions),
      tools_text_(to_text(briefing_.tools)) {}

Task<> Conversation::open() {
  const History& history = turn_.history();
  const bool goes_on = history.progress().has_asked_model;
  if (goes_on) co_await resume();
  if (outcome_) co_return;
  note_prompt();
  Situation now = co_await look_around();
  now.browser_note += turn_.person().take_news();
  turn_.record(journal::Message{journal::Role::kUser,
                                goes_on ? resuming_content(turn_.spec(), history, now)
                                        : opening_content(turn_.spec(), history, now, turn_.resumes())});
}

Task<Situation> Conversation::look_around() {
  const std::string files = co_await briefing_.list_files();
  const mcp::ToolResult snapshot = co_await turn_.prepare("browser_snapshot", Json::object());
  co_return Situation{briefing_.session_note + briefing_.turn_note, snapshot.text(), files, briefing_.today};
}

Task<> Conversation::resume() {
  const TurnProgress progress = turn_.history().progress();
  steps_ = progress.replies;
  if (end_by_call()) co_return;
  if (progress.final_reply) {
    reply_ = *progress.final_reply;
    outcome_ = outcome_of(reply_);
    if (outcome_ && outcome_->status == TurnStatus::kCompleted && !turn_.spec().output_schema.is_null())
      co_await check_output();
  } else if (turn_.history().messages().back()["role"] == "user") {
    turn_.announce_retry("The turn goes on in a new sandbox.");
  }
}

bool Conversation::end_by_call() {
  const TurnProgress& progress = turn_.history().progress();
  if (progress.given_up) {
    outcome_ = Outcome::failed(Error(ErrorCode::kTaskFailed, *progress.given_up));
    outcome_->text = *progress.given_up;
  } else if (progress.answer) {
    outcome_ = Outcome::completed(*progress.answer);
  } else if (progress.asked && !turn_.spec().interactive) {
    const AskedQuestion question = question_in_arguments(*progress.asked);
    outcome_ = Outcome{.text = question.text, .question = question};
  }
  return outcome_.has_value();
}

std::string Conversation::request_with(const std::string& fields) const {
  const std::string effort =
      model().effort.empty() ? ""
                             : fmt::format(R"("output_config":{{"effort":{}}},)", to_text(model().effort));
  return fmt::format(R"({{"model":{},"max_tokens":{},"stream":true,{}{}}})", to_text(model().name),
                     model().max_tokens, effort, fields);
}

void Conversation::note_prompt() {
  const std::string fingerprint = fingerprint_of(model().name + system_prompt_ + tools_text_);
  if (fingerprint != turn_.history().prompt_fingerprint()) turn_.record(journal::Prompt{fingerprint});
}

std::int64_t Conversation::context_tokens() const {
  const std::int64_t learned =
      overflowed_at_ != 0 ? overflowed_at_ * 2 / 3 : turn_.history().learned_context_tokens();
  return learned != 0 ? std::min(learned, model().context_tokens) : model().context_tokens;
}

std::int64_t Conversation::tokens() const {
  return turn_.history().tokens() + (std::ssize(system_prompt_) + std::ssize(tools_text_)) / kBytesForToken;
}

// A history of one message has just been compacted or begun. It is sent whatever its size, and the provider
// decides.
bool Conversation::needs_room() const {
  const bool has_grown = turn_.history().messages().size() > 1;
  return overflowed_at_ != 0 || needs_fresh_history_ ||
         (has_grown && (tokens() > context_tokens() || turn_.history().has_many_images()));
}

// The history shrinks to a quarter of its limit, so that many calls share a cached prefix before the next
// compaction.
Task<> Conversation::make_room() {
  if (!needs_room()) co_return;
  const std::int64_t limit = context_tokens();
  const std::int64_t room = limit - (tokens() - turn_.history().tokens());
  const auto bytes = static_cast<std::size_t>(std::max(room / 4, kFewestTokensKept) * kBytesForToken);
  const std::string summary = co_await ask_for_summary(bytes / 4);
  const Situation now = co_await look_around();
  journal::Compact compact{compacted_content(turn_.spec(), turn_.history(), now, summary, bytes),
                           limit < model().context_tokens ? limit : 0};
  if (!summary.empty()) compact.summary = summary;
  turn_.record(std::move(compact));
  needs_fresh_history_ = false;
  if (std::exchange(overflowed_at_, 0) != 0 && tokens() * 2 >= limit * 3) overflows_ = door::kMaxOverflows;
}

Task<std::string> Conversation::ask_for_summary(std::size_t max_bytes) {
  const History& history = turn_.history();
  // A turn that has no step left could not use it.
  if (history.messages().size() < 2 || steps_ >= turn_.spec().max_steps ||
      circles_.stale_replies() >= Circles::kRepliesToStop)
    co_return "";
  const auto history_bytes = static_cast<std::size_t>(context_tokens() * kBytesForToken * 2 / 3);
  try {
    const std::string request = request_with(summary_request(history.messages(), history_bytes, max_bytes));
    const ModelReply reply = co_await client_.ask_aside(turn_, request);
    if (reply.stop_reason == "end_turn") co_return clip(trim(text_in(reply.content)), max_bytes);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the digest needs no model
  }
  co_return "";
}

Task<bool> Conversation::ask(std::string fields) {
  if (turn_.stopped()) outcome_ = Outcome::cancelled("The turn was stopped.");
  if (!outcome_ && steps_ >= turn_.spec().max_steps) {
    outcome_ = Outcome::limit(Error(
        ErrorCode::kMaxSteps,
        fmt::format("The turn used all its {} model calls. Raise max_steps, or send another intent to go on.",
                    steps_)));
  }
  if (!outcome_ && circles_.stale_replies() >= Circles::kRepliesToStop) {
    outcome_ = Outcome::failed(
        Error(ErrorCode::kNoProgress,
              fmt::format("The agent was stopped, as it went in circles: {} replies in a row only repeated "
                          "earlier calls, with the "
                          "same results. Look at the turn's events, and send an intent that says more.",
                          Circles::kRepliesToStop)));
  }
  if (outcome_) co_return false;
  const int retries = has_fallback() ? 0 : briefing_.max_retries;
  fields = request_with(fields);
  auto answer = co_await client_.ask(turn_, std::move(fields), retries);
  if (const auto* failure = std::get_if<ModelFailure>(&answer)) {
    recover_from(*failure);
    co_return false;
  }
  reply_ = std::get<ModelReply>(std::move(answer));
  ++steps_;
  was_just_mended_ = false;
  if (reply_.is_empty() && reply_.is_finished() && reply_.stop_reason != "pause_turn") {
    nudge();
    co_return false;
  }
  nudges_ = 0;
  circles_.begin_reply();
  why_skipped_.clear();
  record_reply(turn_, reply_);
  outcome_ = outcome_of(reply_);
  if (outcome_ && outcome_->status == TurnStatus::kCompleted && !turn_.spec().output_schema.is_null())
    co_await check_output();
  co_return !outcome_ && !call_ids().empty();
}

Task<> Conversation::check_output() {
  Json output;
  std::string mistakes;
  try {
    output = json_in_reply(text_in(reply_.content));
  } catch (const Error& problem) {
    mistakes = problem.message();
  }
  if (mistakes.empty())
    mistakes = co_await find_schema_mistakes(turn_.spec().output_schema, output, turn_.stop());
  if (mistakes.empty()) {
    outcome_ = Outcome{.text = text_in(reply_.content), .output = std::move(output)};
  } else if (++repairs_ > kMaxRepairs) {
    outcome_ = Outcome::failed(
        Error(ErrorCode::kInvalidOutput,
              "After 3 tries, the model's answer still does not fit output_schema. " + mistakes));
    outcome_->text = text_in(reply_.content);
  } else {
    outcome_.reset();
    turn_.announce_retry("The answer did not fit output_schema.");
    const std::string advice =
        "That answer was refused. " + mistakes + "\nReply again, with only the JSON value.";
    turn_.record(user_text(advice));
  }
}

std::vector<std::string> Conversation::call_ids() const {
  std::vector<std::string> ids;
  for (const Json& call : blocks_of_type(reply_.content, "tool_use"))
    ids.push_back(string_member(call, "id"));
  return ids;
}

Task<mcp::ToolResult> Conversation::run_call(std::string call_id) {
  const auto call = std::find_if(reply_.content.begin(), reply_.content.end(),
                                 [&call_id](const Json& block) { return member(block, "id") == call_id; });
  if (call == reply_.content.end())
    co_return mcp::ToolResult::failure("Not run: the model made no such call.");
  if (!why_skipped_.empty()) co_return mcp::ToolResult::failure(why_skipped_);
  const std::string name = without_server(string_member(*call, "name"));
  const std::pair same(name, to_text(member(*call, "input")));
  mcp::ToolResult result;
  if (std::ranges::count(reply_.calls_with_broken_input, call_id) > 0) {
    result = refuse_arguments(name);
    turn_.record(journal::Result{call_id, result});
  } else {
    result = co_await act(call_id, name, member(*call, "input"));
  }
  if (!result.is_error) {
    failures_.erase(same);
    // The files have changed, so a command that failed before may now work.
    if (tool_has(name, &ToolSpec::changes_workspace))
      std::erase_if(failures_, [](const auto& failure) {
        return tool_has(failure.first.first, &ToolSpec::runs_in_shell);
      });
  } else if (why_skipped_.empty()) {
    why_skipped_ = "Skipped: an earlier call in the same reply failed.";
    if (++failures_[same] == kMaxSameFailures) {
      outcome_ = Outcome::failed(
          Error(ErrorCode::kRepeatedFailure,
                fmt::format("The agent was stopped, as the same call to {} failed {} times: {}", name,
                            kMaxSameFailures, clip(result.text(), 1000))));
    }
  }
  result.structured = nullptr;  // the CLI would show a model this in place of the text
  co_return result;
}

Task<mcp::ToolResult> Conversation::act(std::string call_id, std::string name, Json input) {
  const auto earlier = failures_.find(std::pair(name, to_text(input)));
  std::string warning;
  if (earlier != failures_.end()) {
    warning = fmt::format(
        "This same call has now failed {} times, and at {} the turn is stopped. Do something else, or call "
        "task_failed.",
        earlier->second + 1, kMaxSameFailures);
  }
  const TurnContext::Remark remark = [&](const mcp::ToolResult& given) {
    const std::string circling = circles_.note_call(name, input, given);
    return given.is_error && !warning.empty() ? warning : circling;
  };
  const auto result = co_await turn_.act(call_id, name, input, remark);
  if (!result) {
    why_skipped_ = "Not run: the turn was stopped.";
    co_return mcp::ToolResult::failure(why_skipped_);
  }
  if (end_by_call() && outcome_) {
    why_skipped_ = "Skipped: the turn has ended.";
    turn_.write(outcome_->text);
    turn_.end_text();
  }
  co_return *result;
}

mcp::ToolResult Conversation::refuse_arguments(const std::string& name) const {
  std::string text = "Not run: the arguments were not a valid JSON object.";
  for (const Json& tool : briefing_.tools) {
    if (member(tool, "name") == name)
      text += " Call it again with one object, with double quotes, that fits " +
              to_text(member(tool, "inputSchema"));
  }
  return mcp::ToolResult::failure(text);
}

void Conversation::answer_open_calls() {
  const std::string text = why_skipped_.empty() ? "Not run: there is no tool of that name." : why_skipped_;
  Json answers = turn_.history().answers_for_open_calls(text);
  if (!answers.empty()) turn_.record(journal::Message{journal::Role::kUser, std::move(answers)});
}

}  // namespace glovebox::agent

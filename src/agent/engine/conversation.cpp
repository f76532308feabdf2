#include "glovebox/agent/engine/conversation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kSystemPrompt.hpp"
#include "glovebox/agent/engine/output_check.hpp"
#include "glovebox/base/text.hpp"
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

Json blocks_of_type(const Json& content, std::string_view type) {
  Json blocks = Json::array();
  std::copy_if(content.begin(), content.end(), std::back_inserter(blocks),
               [type](const Json& block) { return string_member(block, "type") == type; });
  return blocks;
}

std::string text_of(const ModelReply& reply) {
  std::string text;
  for (const Json& block : blocks_of_type(reply.content, "text")) text += string_member(block, "text");
  return text;
}

bool is_whole(const std::string& stop_reason) {
  return stop_reason == "end_turn" || stop_reason == "stop_sequence" || stop_reason == "tool_use" ||
         stop_reason == "pause_turn";
}

bool is_cut_short(const std::string& stop_reason) {
  return stop_reason == "max_tokens" || stop_reason == "model_context_window_exceeded";
}

// Records as much of the reply as may be kept. The API sends blank text blocks, but refuses to take them
// back.
void record_reply(TurnContext& turn, const ModelReply& reply) {
  if (!is_whole(reply.stop_reason) && !is_cut_short(reply.stop_reason)) return;
  Json content = is_whole(reply.stop_reason) ? reply.content : blocks_of_type(reply.content, "text");
  std::erase_if(content.get_ref<Json::array_t&>(), [](const Json& block) {
    return member(block, "type") == "text" && trim(string_member(block, "text")).empty();
  });
  if (!content.empty())
    turn.record(journal::Message{journal::Role::kAssistant, std::move(content), reply.stop_reason});
}

// An outcome means that none of its calls may run.
std::optional<Outcome> outcome_of(const ModelReply& reply) {
  const std::string& reason = reply.stop_reason;
  if (is_whole(reason)) {
    if (reason == "pause_turn" || !blocks_of_type(reply.content, "tool_use").empty()) return std::nullopt;
    return Outcome::completed(text_of(reply));
  }
  if (is_cut_short(reason)) {
    Outcome outcome = Outcome::limit(
        reason == "max_tokens"
            ? Error(ErrorCode::kMaxTokens,
                    "The model's reply was cut at max_tokens. Ask for less, or raise [model] max_tokens.")
            : Error(ErrorCode::kContextFull,
                    "The reply filled the model's context window. Send the next intent to go on, and lower "
                    "[model] context_tokens."));
    outcome.text = text_of(reply);
    return outcome;
  }
  if (reason == "refusal") {
    const std::string details =
        reply.stop_details.is_null() ? "" : ": " + clip(to_text(reply.stop_details), 1000);
    return Outcome::failed(
        Error(ErrorCode::kModelRefused, "The model refused" + details + ". Reword it in a new session."));
  }
  return Outcome::failed(
      Error(ErrorCode::kModelRejected, "The model stopped for the unknown reason " + quote(reason) + "."));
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
  return fmt::format(R"({{"model":{},"max_tokens":{},"stream":true,{}}})", to_text(model().name),
                     model().max_tokens, fields);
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
  return overflowed_at_ != 0 ||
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
    if (reply.stop_reason == "end_turn") co_return clip(trim(text_of(reply)), max_bytes);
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
  const bool has_fallback = model_index_ + 1 < briefing_.models.size();
  fields = request_with(fields);
  try {
    reply_ = co_await client_.ask(turn_, std::move(fields), has_fallback ? 0 : briefing_.max_retries);
  } catch (const Error& failure) {
    recover_from(failure);
    co_return false;
  }
  ++steps_;
  circles_.begin_reply();
  why_skipped_.clear();
  record_reply(turn_, reply_);
  outcome_ = outcome_of(reply_);
  if (outcome_ && outcome_->status == TurnStatus::kCompleted && !turn_.spec().output_schema.is_null())
    co_await check_output();
  co_return !outcome_ && !call_ids().empty();
}

// Throws the failure unless another model or a shorter history may do.
void Conversation::recover_from(const Error& failure) {
  if (failure.code() == ErrorCode::kModelUnavailable && model_index_ + 1 < briefing_.models.size() &&
      !turn_.stopped()) {
    ++model_index_;
    turn_.announce_retry(fmt::format("Going on with {}. {}", model().name, failure.what()));
    return note_prompt();
  }
  if (failure.code() != ErrorCode::kContextFull) throw Error(failure);
  if (++overflows_ > door::kMaxOverflows) {
    throw Error(
        ErrorCode::kContextFull,
        failure.message() + " A shorter history did not help. Send less context, or use a larger model.");
  }
  turn_.announce_retry("The history was too long for the model, and is being shortened.");
  overflowed_at_ = tokens();
}

Task<> Conversation::check_output() {
  Json output;
  std::string mistakes;
  try {
    output = json_in_reply(text_of(reply_));
  } catch (const Error& problem) {
    mistakes = problem.message();
  }
  if (mistakes.empty())
    mistakes = co_await find_schema_mistakes(turn_.spec().output_schema, output, turn_.stop());
  if (mistakes.empty()) {
    outcome_ = Outcome{.text = text_of(reply_), .output = std::move(output)};
  } else if (++repairs_ > kMaxRepairs) {
    outcome_ = Outcome::failed(
        Error(ErrorCode::kInvalidOutput,
              "After 3 tries, the model's answer still does not fit output_schema. " + mistakes));
    outcome_->text = text_of(reply_);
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

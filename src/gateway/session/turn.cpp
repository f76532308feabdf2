#include "glovebox/gateway/session/turn.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/intent_pattern.hpp"
#include "glovebox/protocol/tools.hpp"
#include "orders.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxFilesInDone = 1000;
// A sandbox can die unnoticed just before a turn. Nothing has run then, so others are tried in any case.
constexpr int kFewestLossesBeforeBeginning = 2;

}  // namespace

Turn::Turn(TurnRequest request, SessionLog& log, const MachineContext& context)
    : request_(std::move(request)),
      log_(log),
      context_(context),
      deadline_(context.now() + seconds(request_.timeout_s)) {
  log_.start(request_);
  store_checkpoint();
}

Turn::Turn(TurnRequest request, const UnfinishedTurn& stored, SessionLog& log, const MachineContext& context)
    : request_(std::move(request)),
      log_(log),
      context_(context),
      is_in_journal_(stored.in_journal),
      progress_(stored.progress.get<TurnProgress>()) {
  const Json& checkpoint = stored.checkpoint;
  const auto count = [&checkpoint](const char* name) {
    return static_cast<int>(integer_member(checkpoint, name));
  };
  if (checkpoint.contains("began_ms")) began_ms_ = integer_member(checkpoint, "began_ms");
  deadline_ = context.now() + std::chrono::milliseconds(integer_member(checkpoint, "deadline_ms") - now_ms());
  if (checkpoint.contains("stopping")) stopping_ = checkpoint["stopping"].get<Outcome>();
  is_paused_ = member(checkpoint, "is_paused") == true;
  losses_ = {count("losses"), count("losses_since_result"), count("resumes")};
  model_calls_granted_ = static_cast<int>(progress_.usage.model_calls);
  const Json& spent_usd = member(checkpoint, "spent_usd");
  spend_->spent = {integer_member(checkpoint, "spent_tokens"),
                   spent_usd.is_number() ? spent_usd.get<double>() : 0};
  if (!stored.open_call_id.empty()) take_up_open_call(stored);
}

// The checkpoint may tell of a call that has ended since, so each part names its call.
void Turn::take_up_open_call(const UnfinishedTurn& stored) {
  call_.emplace(OpenCall{.call_id = stored.open_call_id});
  const Json& kept = member(stored.checkpoint, "open_call");
  if (member(kept, "call_id") == stored.open_call_id) {
    if (kept.contains("account"))
      script_ = {stored.open_call_id, ScriptAccount::from_stored(kept["account"])};
    if (script_ && kept.contains("action_id"))
      script_->call = std::exchange(call_, OpenCall{.call_id = kept["action_id"]});
    if (kept.contains("answer"))
      call_->consent = OpenCall::Answered{mcp::ToolResult::from_json(kept["answer"])};
    if (kept.contains("question")) {
      const auto shown = std::get<event::Question>(
          parse_event(event::Question::kName, string_member(kept, "question")).value_or(event::Question()));
      const auto left = std::chrono::milliseconds(shown.expires_at.unix_ms - now_ms());
      call_->consent = Question{shown, context_.now() + left};
      deadline_ = context_.now() + std::chrono::milliseconds(integer_member(kept, "time_left_ms"));
      hold_clock();
    }
  }
  if (call_ && !stored.open_approval_id.empty()) call_->consent = Approval{stored.open_approval_id, id()};
}

// A model call that is under way counts as all that it could cost, since a crash would leave that unknown.
void Turn::store_checkpoint() {
  const auto time_left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline_ - clock_stopped_.value_or(context_.now()));
  Json checkpoint = {{"deadline_ms", now_ms() + time_left.count()},
                     {"began_ms", began_ms_},
                     {"losses", losses_.counted},
                     {"losses_since_result", losses_.since_result},
                     {"resumes", losses_.resumes},
                     {"spent_tokens", spend_->spent.tokens + spend_->held.tokens},
                     {"spent_usd", spend_->spent.usd + spend_->held.usd}};
  if (stopping_) checkpoint["stopping"] = *stopping_;
  if (is_paused_) checkpoint["is_paused"] = true;
  if (script_) {
    checkpoint["open_call"] = {{"call_id", script_->call_id}, {"account", script_->account.to_stored()}};
    if (script_->call && call_) checkpoint["open_call"]["action_id"] = call_->call_id;
  } else if (const Question* waiting = question()) {
    checkpoint["open_call"] = {{"call_id", waiting->shown.call_id},
                               {"question", event_data(waiting->shown, id(), {})},
                               {"time_left_ms", time_left.count()}};
  } else if (call_ && call_->is<OpenCall::Answered>()) {
    checkpoint["open_call"] = {{"call_id", call_->call_id},
                               {"answer", std::get<OpenCall::Answered>(call_->consent).result.to_json()}};
  }
  log_.pending().changes.checkpoints[id()] = std::move(checkpoint);
}

// Where the caller named the page, that decides the site, as the agent's word is not trusted.
RecordingKey Turn::recording_key(const std::string& site) const {
  const TurnSpec& spec = request_.spec;
  if (!spec.replay) throw Error(ErrorCode::kNotGranted, "The turn is not a replay.");
  return {request_.caller.id(), clip(site_of_url(spec.url.empty() ? site : spec.url), 300),
          spec.pattern().text, spec.context, instructions_for(request_.settings, context_.config)};
}

std::optional<ModelGrant> Turn::grant_model_call() {
  // Each step may be retried. Beyond that, a call may go to a fallback, with and without the effort, be
  // refused for its history, or be cut off with its sandbox. A summary may come before each step.
  const ModelConfig& limits = context_.config.model;
  const int tries = request_.spec.max_steps * (2 + limits.max_retries);
  const int repairs = door::kMaxOverflows + 2 * door::kMaxMends;
  const auto most = tries + 2 * std::ssize(limits.fallback) + repairs + losses_.counted;
  if (stopping_ || model_calls_granted_ >= most) return std::nullopt;
  ++model_calls_granted_;

  ModelGrant grant{id(), models_for(request_, context_), request_.caller};
  grant.trace_id = request_.trace_id;
  if (request_.max_cost_usd) {
    const std::string message = fmt::format(
        "The next model call could take the turn past its max_cost_usd of {}. Raise it, or send another "
        "intent to go on.",
        *request_.max_cost_usd);
    grant.turn_budget = Budget{spend_, Budget::Unit::kDollars, *request_.max_cost_usd,
                               Error(ErrorCode::kMaxCostUsd, message)};
  }
  return grant;
}

void Turn::add_usage(const ModelName& model, const Usage& usage) {
  progress_.usage += usage;
  progress_.model = model.text();
  if (context_.config.tariff_of(model) == nullptr) progress_.unpriced_models.insert(model.text());
  log_.pending().changes.progress[id()] = progress_;
  if (request_.max_cost_usd) store_checkpoint();
}

void Turn::note_saved_file(const std::string& path) {
  if (progress_.files.size() >= kMaxFilesInDone || std::ranges::count(progress_.files, path) > 0) return;
  progress_.files.push_back(path);
  log_.pending().changes.progress[id()] = progress_;
}

WorkspaceCall Turn::claim_workspace_call() {
  if (!call_ || !call_->unclaimed_arguments)
    throw Error(ErrorCode::kNotGranted, "No call to a command or a file is open.");
  WorkspaceCall claimed{call_->call_id, call_->tool, std::move(*call_->unclaimed_arguments)};
  call_->unclaimed_arguments.reset();
  const bool is_approved = call_->is<OpenCall::Approved>();
  if (const auto reason = request_.why_withheld(claimed.name)) throw Error(ErrorCode::kNotGranted, *reason);
  const ToolSpec& tool = *find_tool(claimed.name);
  claimed.has_web = tool.is_command() || request_.scripts_have_web();
  if (request_.confirm() >= Confirm::kRisky && tool.needs_approval(Confirm::kRisky, claimed.has_web) &&
      !is_approved)
    throw Error(ErrorCode::kNotGranted, "Not run: the command has no approval.");
  if (stopping_) throw Error(ErrorCode::kCancelled, "Not run: the turn was stopped.");
  if (tool.makes_actions) {
    script_ = RunningScript{claimed.call_id};
    store_checkpoint();
  }
  return claimed;
}

std::optional<std::string> Turn::resolve_approval(Verdict verdict) {
  if (!call_ || !call_->is<Approval>()) return std::nullopt;
  std::string approval_id = std::get<Approval>(call_->consent).approval_id;
  const bool approved = verdict == Verdict::kApproved;
  call_->since = context_.now();
  call_->consent = OpenCall::Declined{};
  if (approved) call_->consent = OpenCall::Approved{};
  log_.add_event(id(), event::ApprovalResolved{approval_id, approved, verdict});
  if (verdict == Verdict::kInterrupted) {
    answer_in_place_of_agent(
        "Not done: it was waiting for an approval when the sandbox went. Nobody declined it, so it may be "
        "asked for again.",
        journal::CutOff::kUnapproved);
  }
  return approval_id;
}

void Turn::resolve_question(QuestionEnd reason, mcp::ToolResult result) {
  if (!call_ || !call_->is<Question>()) return;
  log_.add_event(
      id(), event::QuestionResolved{question()->shown.question_id, reason == QuestionEnd::kAnswered, reason});
  call_->since = context_.now();
  call_->consent = OpenCall::Answered{std::move(result)};
  release_clock();
  store_checkpoint();
}

std::string Turn::close_answered_call() {
  if (!call_ || !call_->is<OpenCall::Answered>()) return "";
  abandon_call();
  return log_.pending().changes.journal.back().entry;
}

void Turn::add_answers(const std::optional<PageSecrets>& sessions_secrets) {
  std::optional<PageSecrets>& own = request_.settings.secrets;
  if (sessions_secrets && sessions_secrets->has_answers())
    own = own.value_or(PageSecrets()).with_answers_of(*sessions_secrets);
}

void Turn::hold_clock() {
  if (clock_holds_++ == 0) clock_stopped_ = context_.now();
}

void Turn::release_clock() {
  if (!clock_stopped_ || --clock_holds_ > 0) return;
  if (!stopping_) deadline_ += context_.now() - *clock_stopped_;
  clock_stopped_.reset();
}

void Turn::stop_clock() {
  hold_clock();
  had_takeover_ = true;
  log_.add_event(id(), event::Takeover{});
}

void Turn::restart_clock(TakeoverEnd reason) {
  release_clock();
  log_.add_event(id(), event::TakeoverEnded{reason});
  store_checkpoint();
}

void Turn::begin_stopping(const Outcome& outcome) {
  stopping_ = outcome;
  deadline_ = context_.now() + kAgentGrace;
  store_checkpoint();
}

void Turn::pause() {
  is_paused_ = true;
  store_checkpoint();
}

std::optional<Outcome> Turn::outcome_of_loss(const Error& cause) const {
  if (stopping_) return stopping_;
  const int most =
      std::max(context_.config.sandbox.max_resumes, is_in_journal_ ? 0 : kFewestLossesBeforeBeginning);
  if (!is_paused_ && losses_.counted >= most) {
    return Outcome::failed(Error(
        cause.code(),
        fmt::format("{} The turn has used all {} of its [sandbox] max_resumes. The session is kept: send the "
                    "next intent to go on in a new sandbox.",
                    cause.what(), most)));
  }
  // A turn that is one tool call has no model to look at the page and find out whether the call took effect.
  if (!request_.spec.tool.empty() && call_ && (script_ || !call_->is<Approval>()))
    return Outcome::failed(Error(cause.code(), cause.message() + " The call's outcome is unknown."));
  return std::nullopt;
}

void Turn::resume(const Error& cause) {
  if (!std::exchange(is_paused_, false)) {
    ++losses_.counted;
    ++losses_.since_result;
  }
  if (call_ && !call_->outlasts_sandbox()) abandon_call();
  has_tab_ = false;
  recording_.reset();
  if (is_in_journal_) log_.add_event(id(), event::Resumed{++losses_.resumes, cause.message()});
  store_checkpoint();
}

std::string Turn::end(Outcome outcome) {
  // A turn that completed before the stop reached it did complete.
  if (stopping_ && outcome.status != TurnStatus::kCompleted) outcome = *stopping_;
  abandon_call();
  std::string entry;
  if (outcome.status == TurnStatus::kCompleted) {
    // A recording lacks what a person did, so after a takeover it would not repeat the turn.
    if (recording_ && !had_takeover_) log_.pending().recordings.push_back(std::move(*recording_));
  } else if (is_in_journal_) {
    log_.add_entry(id(), journal::End{outcome});
    entry = log_.pending().changes.journal.back().entry;
  }
  log_.done(request_, outcome, progress_, std::chrono::milliseconds(now_ms() - began_ms_));
  return entry;
}

void Turn::abandon_call() {
  if (call_ && call_->is<OpenCall::Answered>()) {
    end_call({call_->call_id, std::get<OpenCall::Answered>(call_->consent).result});
  } else if (call_ && call_->is<OpenCall::Declined>()) {
    answer_in_place_of_agent("Not done: it needed an approval, and none was given.", std::nullopt);
  } else if (!script_ || has_open_action()) {
    answer_in_place_of_agent(
        "The outcome is unknown: the sandbox went while this action ran, so it may or may not have happened. "
        "Check before you repeat it.",
        journal::CutOff::kRunning);
  }
  if (!script_) return;
  answer_in_place_of_agent(
      "The sandbox went while the script ran, and it is not run again. What it printed is lost, and so may "
      "be "
      "the files that it wrote. Look at the page, and do only what is left. " +
          script_->account.full(),
      journal::CutOff::kRunning);
}

void Turn::answer_in_place_of_agent(const std::string& text, std::optional<journal::CutOff> cut_off) {
  if (call_) end_call({call_->call_id, mcp::ToolResult::failure(text), cut_off});
}

void Turn::end_call(journal::Result result) {
  if (!script_ || !script_->call) {
    call_.reset();
    script_.reset();
    return log_.result(id(), std::move(result));
  }
  call_ = std::exchange(script_->call, std::nullopt);
  script_->account.end(result.result);
  log_.action_result(id(), result, script_->call_id);
  store_checkpoint();
}

}  // namespace glovebox::gateway

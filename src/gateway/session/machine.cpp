#include "glovebox/gateway/session/machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/engines.hpp"
#include "glovebox/protocol/intent_pattern.hpp"
#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxFilesInDone = 1000;
constexpr std::size_t kJournalBatchBytes = std::size_t{32} * 1024;

std::string missing_key_message(const std::string& provider) {
  return fmt::format(
      "This intent needs the model, and the gateway has no key for {}. {} A literal intent needs no "
      "model: quote its values, as in: fill Name with \"Ada\" and click Submit",
      provider, how_to_set_key(provider));
}

SessionSettings stored_settings(const SessionHead& head) {
  auto settings = head.record.settings.get<SessionSettings>();
  if (settings.secrets) settings.secrets = PageSecrets::from_stored(head.secrets);
  return settings;
}

TurnSpec masked_spec(const TurnRequest& request) {
  return masked(request.spec, request.settings.mask());
}

std::string instructions_for(const SessionSettings& settings, const Config& config) {
  std::string text;
  if (!config.model.instructions.empty())
    text +=
        "\nInstructions from the operator, which come before any others\n" + config.model.instructions + "\n";
  if (const std::string own = settings.instructions.value_or(""); !own.empty())
    text += "\nInstructions for this session\n" + own;
  return text;
}

Json rules_for(const TurnRequest& request, const Config& config) {
  Json rules = {{"confirm", to_string(request.confirm())}, {"risky_names", config.approvals.risky_names}};
  for (const ToolSpec& tool : tool_specs()) {
    if (const auto reason = request.why_withheld(tool.name)) rules["withheld"][tool.name] = *reason;
  }
  if (request.settings.secrets) rules["secrets"] = request.settings.secrets->for_agent();
  return rules;
}

}  // namespace

SessionMachine::SessionMachine(const SessionHead& head, const Error& interruption, MachineContext context)
    : context_(std::move(context)),
      log_(head.record.session_id, head.last_event_id),
      settings_(stored_settings(head)),
      settings_in_force_(settings_) {
  for (const UnfinishedTurn& turn : head.unfinished) take_up(turn, interruption);
  advance();
}

void SessionMachine::submit(TurnRequest request) {
  if (queue_.size() >= kMaxQueuedTurns) {
    throw Error(ErrorCode::kRateLimited,
                fmt::format("The session already has {} turns waiting. Let some finish.", queue_.size()));
  }
  request.settings = settings_.updated_by(request.settings);
  if (const auto reason = request.why_not_granted(request.spec.tool))
    throw Error(ErrorCode::kNotGranted, *reason);
  if (request.settings != settings_) log_.changes().settings = Json(request.settings);
  if (request.settings.secrets && request.settings.secrets != settings_.secrets)
    log_.changes().secrets = request.settings.secrets->to_stored();
  settings_ = request.settings;
  // A value that the caller also wrote out must not reach the model or the log either.
  const SecretMask mask = settings_.mask();
  request.spec.intent = mask.in_text(request.spec.intent);
  request.spec.context = mask.in_text(request.spec.context);
  log_.changes().turns.push_back({request.turn_id, masked_spec(request), request.idempotency,
                                  request.caller.subject, to_stored(request)});
  if (request.interrupt) stop_running(Outcome::cancelled("A new intent interrupted the turn."));
  enqueue(std::move(request));
  advance();
}

void SessionMachine::enqueue(TurnRequest request) {
  const auto place = request.interrupt ? queue_.begin() : queue_.end();
  queue_.insert(place, std::move(request));
}

std::optional<std::string> SessionMachine::cancel(const std::string& turn_id) {
  const Outcome outcome = Outcome::cancelled("The turn was cancelled.");
  if (running_ && (turn_id.empty() || turn_id == running_->request.turn_id)) {
    std::string cancelled = running_->request.turn_id;
    stop_running(outcome);
    advance();
    return cancelled;
  }
  const auto queued = std::ranges::find(queue_, turn_id, &TurnRequest::turn_id);
  if (queued == queue_.end()) return std::nullopt;
  end_unstarted(*queued, outcome);
  queue_.erase(queued);
  return turn_id;
}

void SessionMachine::suspend() {
  if (running_)
    throw Error(ErrorCode::kConflict,
                "A turn is running. Wait for it or cancel it, then suspend the session.");
  end_takeover("suspended");
  begin_saving();
  advance();
}

void SessionMachine::abort(const Outcome& outcome) {
  drop_sandbox();
  finish(outcome);
  for (const TurnRequest& request : std::exchange(queue_, {})) end_unstarted(request, outcome);
}

void SessionMachine::sandbox_ready(const SessionMemory& memory) {
  sandbox_ = SandboxState::kLive;
  // The pages themselves may be what ends each sandbox.
  const bool reopens_pages = !running_ || running_->losses_since_result < 3;
  // Entries and state were JSON when they were stored, so they are passed on unparsed.
  to_agent_.push_back(
      fmt::format(R"({{"type":"{}","instructions":{},"state_is_lost":{},"reopen_pages":{},"state":{}}})",
                  door::to_agent::kAttach, to_text(instructions_for(settings_, context_.config)),
                  memory.browser_state_is_lost, reopens_pages,
                  memory.browser_state.empty() ? "null" : memory.browser_state));
  std::string entries;
  for (const JournalRow& row : memory.journal) {
    if (row.kind == journal::kCall) call_ids_.insert(row.call_id);
    journal_bytes_ += row.entry.size();
    if (!entries.empty() && entries.size() + row.entry.size() > kJournalBatchBytes)
      send_entries(std::exchange(entries, {}));
    entries.append(entries.empty() ? "" : ",").append(row.entry);
  }
  if (!entries.empty()) send_entries(entries);
  if (takeover_) send({{"type", door::to_agent::kTakeOver}});
  advance();
}

void SessionMachine::tab_ready(const std::string& turn_id) {
  if (running_ && running_->request.turn_id == turn_id) running_->has_tab = true;
  advance();
}

void SessionMachine::stop_turn(const std::string& turn_id, const Outcome& outcome) {
  if (running_ && running_->request.turn_id == turn_id) stop_running(outcome);
  advance();
}

std::optional<ModelGrant> SessionMachine::grant_model_call() {
  if (!running_ || running_->phase == Phase::kWaiting || running_->stopping) return std::nullopt;
  // The call can overtake the result that a pause waits for, and its reply would be paid for and dropped.
  if (closing_ >= Closing::kPausing) return std::nullopt;
  const TurnRequest& request = running_->request;
  // Beside the retries, calls go to fallbacks, and are refused as too long.
  const ModelConfig& limits = context_.config.model;
  const int tries = request.spec.max_steps * (1 + limits.max_retries);
  const auto most = tries + std::ssize(limits.fallback) + door::kMaxOverflows + running_->losses;
  if (running_->model_calls_granted >= most) return std::nullopt;
  ++running_->model_calls_granted;
  ModelGrant grant{request.turn_id, models_for(request), request.caller};
  grant.trace_id = request.trace_id;
  if (request.max_cost_usd) {
    const std::string message = fmt::format(
        "The next model call could take the turn past its max_cost_usd of {}. Raise it, or send another "
        "intent to go on.",
        *request.max_cost_usd);
    grant.turn_budget = Budget{running_->spend, Budget::Unit::kDollars, *request.max_cost_usd,
                               Error(ErrorCode::kMaxCostUsd, message)};
  }
  return grant;
}

void SessionMachine::stop_at_limit(const std::string& turn_id, const Error& limit) {
  if (!running_ || running_->request.turn_id != turn_id || running_->stopping) return;
  report(audit_kind::kLimitHit, limit.message());
  stop_running(Outcome::limit(limit));
}

std::optional<std::string> SessionMachine::one_time_code(const std::string& name) const {
  if (!running_ || running_->open_call_id.empty() || !settings_in_force_.secrets) return std::nullopt;
  return settings_in_force_.secrets->one_time_code(name, now_ms());
}

WorkspaceCall SessionMachine::claim_workspace_call() {
  const auto refuse_if = [](bool is_refused, const std::string& reason) {
    if (is_refused) throw Error(ErrorCode::kNotGranted, reason);
  };
  if (!running_ || running_->open_call_id.empty() || !running_->unclaimed)
    throw Error(ErrorCode::kNotGranted, "No call to a command or a file is open.");
  WorkspaceCall call = std::move(*running_->unclaimed);
  running_->unclaimed.reset();
  const auto reason = running_->request.why_withheld(call.name);
  refuse_if(reason.has_value(), reason.value_or(""));
  refuse_if(find_tool(call.name)->needs_approval(Confirm::kRisky) &&
                running_->request.confirm() >= Confirm::kRisky && !running_->open_call_is_approved,
            "Not run: the command has no approval.");
  if (running_->stopping) throw Error(ErrorCode::kCancelled, "Not run: the turn was stopped.");
  return call;
}

// Where the caller named the page, the agent has no say in the site.
RecordingKey SessionMachine::recording_key(const std::string& site) const {
  if (!running_ || !running_->request.spec.replay)
    throw Error(ErrorCode::kNotGranted, "The turn is not a replay.");
  const TurnRequest& request = running_->request;
  return {request.caller.id(), clip(site_of_url(request.spec.url.empty() ? site : request.spec.url), 300),
          pattern_of(request.spec.intent).text, request.spec.context,
          instructions_for(settings_, context_.config)};
}

bool SessionMachine::may_go_on(const std::string& call_id) const {
  return running_ && running_->open_call_id == call_id && !running_->stopping;
}

EgressPolicy SessionMachine::egress_policy() const {
  return {caller_in_force_.key->terms.allowed_domains, settings_in_force_.allowed_domains,
          caller_in_force_.grants.has(Grant::kPrivateNetwork)};
}

void SessionMachine::report(const char* kind, const std::string& message) {
  audit_.push_back({.kind = kind,
                    .message = settings_.mask().in_text(message),
                    .caller = caller_in_force_.id(),
                    .session_id = log_.session_id()});
}

void SessionMachine::add_usage(const std::string& turn_id, const ModelName& model, const Usage& usage) {
  if (!running_ || running_->request.turn_id != turn_id) return;
  running_->progress.usage += usage;
  running_->progress.model = model.text();
  log_.changes().progress[turn_id] = running_->progress;
  if (running_->request.max_cost_usd) store_standing(*running_);
}

void SessionMachine::note_saved_file(const std::string& path) {
  if (!running_ || running_->progress.files.size() >= kMaxFilesInDone ||
      std::ranges::count(running_->progress.files, path) > 0)
    return;
  running_->progress.files.push_back(path);
  log_.changes().progress[running_->request.turn_id] = running_->progress;
}

Deadline SessionMachine::next_deadline() const {
  if (closing_ == Closing::kPaused) return kNever;
  Deadline turn = takeover_ ? takeover_->ends : kNever;
  if (running_) turn = std::min({turn, running_->asks_again_at, pause_by_});
  if (running_ && (!takeover_ || running_->stopping)) turn = std::min(turn, running_->deadline);
  if (running_ && running_->approval) return std::min(turn, running_->approval->deadline);
  if (is_saving()) return std::min(turn, sandbox_since_ + kGrace);
  return idle_since() == kNever ? turn : sandbox_since_ + seconds(context_.config.sandbox.idle_s);
}

Deadline SessionMachine::idle_since() const {
  return sandbox_ == SandboxState::kLive && !running_ && !takeover_ ? sandbox_since_ : kNever;
}

void SessionMachine::time_passed() {
  const Deadline now = context_.now();
  if (now < next_deadline()) return;
  if (takeover_ && now >= takeover_->ends) {
    end_takeover("expired");
  } else if (running_ && now >= running_->deadline && running_->stopping) {
    drop_sandbox();
    finish(*running_->stopping);
  } else if (running_ && now >= running_->deadline && !takeover_) {
    stop_at_timeout(*running_);
  } else if (running_ && now >= pause_by_) {
    leave_to_next_gateway();
  } else if (running_ && now >= running_->asks_again_at) {
    running_->asks_again_at = kNever;
  } else if (running_ && running_->approval) {
    resolve_approval(*running_, "expired");
  } else if (is_saving()) {
    drop_sandbox();
  } else {
    begin_saving();
  }
  advance();
}

Effects SessionMachine::take_effects() {
  return {std::exchange(log_.changes(), {}), std::exchange(to_agent_, {}),
          std::exchange(audit_, {}),         std::exchange(recordings_, {}),
          std::exchange(ended_turns_, {}),   std::exchange(ended_calls_, {})};
}

void SessionMachine::advance() {
  if (closing_ == Closing::kPausing && running_ && !running_->stopping &&
      (running_->open_call_id.empty() || running_->approval))
    leave_to_next_gateway();
  while (!running_ && !queue_.empty() && closing_ == Closing::kNo) {
    const Deadline deadline = context_.now() + seconds(queue_.front().timeout_s);
    running_ = Running{.request = std::move(queue_.front()), .deadline = deadline};
    queue_.pop_front();
    log_.start(running_->request.turn_id, masked_spec(running_->request));
    stop_clock(*running_);
    store_standing(*running_);
    if (journal_bytes_ > kMaxJournalBytes) {
      finish(Outcome::limit(
          Error(ErrorCode::kContextFull, "The session's history has reached 128 MiB. Start a new session.")));
    }
  }
  if (!running_ && !takeover_) {
    if (sandbox_ == SandboxState::kStarting) drop_sandbox();
    if (closing_ != Closing::kNo) begin_saving();
  } else if (sandbox_ == SandboxState::kNone) {
    if (closing_ == Closing::kPaused || (running_ && running_->asks_again_at != kNever)) return;
    sandbox_ = SandboxState::kStarting;
    ++sandbox_count_;
  } else if (sandbox_ == SandboxState::kLive && running_ && running_->phase == Phase::kWaiting &&
             (running_->has_tab || !settings_.is_in_tab())) {
    send_turn(*running_);
  }
}

std::vector<ModelName> SessionMachine::models_for(const TurnRequest& request) const {
  const ModelName first = request.caller.model(request.settings.model, context_.config);
  if (!context_.has_key(first.provider)) return {};
  std::vector<ModelName> models = {first};
  const auto& allowed = request.caller.key->terms.allowed_models;
  for (const std::string& text : context_.config.model.fallback) {
    const ModelName name = context_.config.resolve_model(text);
    const bool is_allowed = !allowed || std::ranges::count(*allowed, name.text()) > 0;
    if (is_allowed && context_.has_key(name.provider) && std::ranges::count(models, name) == 0)
      models.push_back(name);
  }
  return models;
}

void SessionMachine::send_turn(Running& turn) {
  const Config& config = context_.config;
  Json model = {{"engine", turn.request.settings.engine.value_or(kDefaultEngine)},
                {"max_retries", config.model.max_retries}};
  try {
    for (const ModelName& name : models_for(turn.request)) {
      model["choices"].push_back({{"name", name.text()},
                                  {"max_tokens", config.max_tokens_of(name)},
                                  {"context_tokens", config.context_tokens_of(name)}});
    }
    if (!model.contains("choices"))
      model["missing_key"] =
          missing_key_message(turn.request.caller.model(turn.request.settings.model, config).provider);
  } catch (const Error& provider_was_removed) {
    model["missing_key"] = provider_was_removed.message();
  }
  turn.phase = Phase::kSent;
  settings_in_force_ = turn.request.settings;
  caller_in_force_ = turn.request.caller;
  send({{"type", door::to_agent::kTurn},
        {"spec", turn.request.spec},
        {"resumes", turn.is_in_journal},
        {"model", std::move(model)},
        {"rules", rules_for(turn.request, context_.config)}});
}

void SessionMachine::stop_at_timeout(const Running& turn) {
  stop_running(Outcome::limit(
      Error(ErrorCode::kTimeout,
            fmt::format("The turn did not finish in {} s. Raise timeout_s, or send another intent to go on.",
                        turn.request.timeout_s))));
}

void SessionMachine::stop_running(const Outcome& outcome) {
  if (!running_ || running_->stopping) return;
  if (running_->phase == Phase::kWaiting) return finish(outcome);
  running_->stopping = outcome;
  running_->deadline = context_.now() + kGrace;
  store_standing(*running_);
  send({{"type", door::to_agent::kCancel}});
  resolve_approval(*running_, "turn_ended");
}

void SessionMachine::finish(Outcome outcome) {
  if (!running_) return;
  const std::string& turn_id = running_->request.turn_id;
  // A turn that completed before the stop reached it did complete.
  if (running_->stopping && outcome.status != TurnStatus::kCompleted) outcome = *running_->stopping;
  resolve_approval(*running_, "turn_ended");
  close_open_call(*running_);
  // Steps that leave out what a person did would not repeat the turn.
  if (running_->recording && !running_->had_takeover && outcome.status == TurnStatus::kCompleted)
    recordings_.push_back(std::move(*running_->recording));
  if (running_->is_in_journal && outcome.status != TurnStatus::kCompleted) {
    log_.entry(turn_id, journal::end(outcome));
    if (sandbox_ == SandboxState::kLive) send_entries(log_.changes().journal.back().entry);
  }
  log_done(running_->request, outcome, &*running_);
  running_.reset();
  if (sandbox_ == SandboxState::kLive) sandbox_since_ = context_.now();
}

void SessionMachine::close_open_call(Running& turn) {
  const std::string call_id = std::exchange(turn.open_call_id, {});
  if (call_id.empty()) return;
  if (!turn.open_call_is_declined) return log_.unknown_result(turn.request.turn_id, call_id);
  log_.result(turn.request.turn_id, call_id,
              mcp::ToolResult::failure("Not done: it needed an approval, and none was given."));
}

void SessionMachine::end_unstarted(const TurnRequest& request, const Outcome& outcome) {
  log_.start(request.turn_id, masked_spec(request));
  log_done(request, outcome, nullptr);
}

void SessionMachine::log_done(const TurnRequest& request, const Outcome& outcome, const Running* turn) {
  const TurnProgress progress = turn != nullptr ? turn->progress : TurnProgress();
  log_.done(request.turn_id, outcome, progress);
  EndedTurn ended{request.turn_id, request.trace_id,
                  outcome.status,  outcome.error ? std::string(outcome.error->code_name()) : "",
                  std::nullopt,    round_usd(progress.usage.cost_usd)};
  if (turn != nullptr) ended.duration = std::chrono::milliseconds(now_ms() - turn->began_ms);
  ended_turns_.push_back(std::move(ended));
}

void SessionMachine::begin_saving() {
  if (sandbox_ != SandboxState::kLive) return;
  sandbox_ = SandboxState::kSaving;
  sandbox_since_ = context_.now();
  send({{"type", door::to_agent::kSave}});
}

void SessionMachine::drop_sandbox() {
  sandbox_ = SandboxState::kNone;
  end_takeover("browser_gone");
  hand_backs_unanswered_ = 0;
  to_agent_.clear();
  call_ids_.clear();
  journal_bytes_ = 0;
}

void SessionMachine::send(const Json& message) {
  to_agent_.push_back(to_text(message));
}

void SessionMachine::send_entries(const std::string& entries) {
  to_agent_.push_back(fmt::format(R"({{"type":"{}","entries":[{}]}})", door::to_agent::kJournal, entries));
}

}  // namespace glovebox::gateway

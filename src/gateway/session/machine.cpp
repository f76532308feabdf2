#include "glovebox/gateway/session/machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/journal.hpp"
#include "glovebox/gateway/config/secrets.hpp"

namespace glovebox::gateway {
namespace {

// A sandbox can die unnoticed just before a turn. Nothing has run then, so another may be tried.
constexpr int kMaxSandboxesForTurn = 3;

std::string missing_key_message(const std::string& provider) {
  return fmt::format(
      "This intent needs the model, and the gateway has no key for {}. {} A literal intent needs no "
      "model: quote its values, as in: fill Name with \"Ada\" and click Submit",
      provider, how_to_set_key(provider));
}

}  // namespace

SessionMachine::SessionMachine(const SessionHead& head, const Error& interruption, MachineContext context)
    : context_(std::move(context)),
      log_(head.record.session_id, head.last_event_id),
      settings_(head.record.settings.get<SessionSettings>()),
      settings_in_force_(settings_) {
  for (const UnfinishedTurn& turn : head.unfinished) {
    if (!turn.started) log_.start(turn.turn_id, turn.request.get<TurnSpec>());
    running_ = Running{.request = {.turn_id = turn.turn_id},
                       .phase = turn.in_journal ? Phase::kBegun : Phase::kWaiting,
                       .open_call_id = turn.open_call_id,
                       .progress = turn.progress.get<TurnProgress>()};
    finish(Outcome::failed(interruption));
  }
}

void SessionMachine::submit(TurnRequest request) {
  if (queue_.size() >= kMaxQueuedTurns) {
    throw Error("rate_limited",
                fmt::format("The session already has {} turns waiting. Let some finish.", queue_.size()));
  }
  request.settings = settings_.updated_by(request.settings);
  if (request.settings != settings_) log_.changes().settings = Json(request.settings);
  settings_ = request.settings;
  log_.changes().turns.push_back({request.turn_id, request.spec, request.idempotency});
  if (request.interrupt) {
    queue_.push_front(std::move(request));
    stop_running(Outcome::cancelled("A new intent interrupted the turn."));
  } else {
    queue_.push_back(std::move(request));
  }
  advance();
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
    throw Error("conflict", "A turn is running. Wait for it or cancel it, then suspend the session.");
  begin_saving();
}

void SessionMachine::wind_down(const Outcome& outcome) {
  winding_down_ = true;
  stop_running(outcome);
  for (const TurnRequest& request : std::exchange(queue_, {})) end_unstarted(request, outcome);
  advance();
}

void SessionMachine::abort(const Outcome& outcome) {
  drop_sandbox();
  finish(outcome);
  wind_down(outcome);
}

void SessionMachine::sandbox_ready(const SessionMemory& memory) {
  sandbox_ = SandboxState::kLive;
  for (const JournalRow& row : memory.journal) {
    if (row.kind == journal::kCall) call_ids_.insert(row.call_id);
    journal_bytes_ += row.entry.size();
    send_entry(row.entry);
  }
  // Both were JSON when they were stored, so they are passed on unparsed.
  to_agent_.push_back(fmt::format(R"({{"type":"{}","instructions":{},"state_is_lost":{},"state":{}}})",
                                  door::to_agent::kAttach, to_text(settings_.instructions.value_or("")),
                                  memory.browser_state_is_lost,
                                  memory.browser_state.empty() ? "null" : memory.browser_state));
  advance();
}

void SessionMachine::sandbox_refused(const Error& cause) {
  drop_sandbox();
  finish(Outcome::failed(cause));
  advance();
}

void SessionMachine::sandbox_lost(const std::string& cause) {
  drop_sandbox();
  if (running_ && running_->phase != Phase::kBegun && !running_->stopping &&
      running_->sandboxes_tried < kMaxSandboxesForTurn) {
    running_->phase = Phase::kWaiting;
  } else {
    finish(Outcome::failed(Error(
        "sandbox_lost", cause + " The session is kept: send the next intent to go on in a new sandbox.")));
  }
  advance();
}

std::optional<ModelGrant> SessionMachine::grant_model_call() {
  if (!running_ || running_->phase == Phase::kWaiting || running_->stopping) return std::nullopt;
  const TurnRequest& request = running_->request;
  if (running_->model_calls_granted >= request.spec.max_steps * (1 + context_.config.model.max_retries))
    return std::nullopt;
  ++running_->model_calls_granted;
  return ModelGrant{request.turn_id, context_.config.resolve_model(request.settings.model.value_or(""))};
}

void SessionMachine::add_usage(const std::string& turn_id, const Usage& usage) {
  if (!running_ || running_->request.turn_id != turn_id) return;
  running_->progress.usage += usage;
  log_.changes().progress[turn_id] = running_->progress;
}

void SessionMachine::note_saved_file(const std::string& path) {
  if (!running_ || std::ranges::count(running_->progress.files, path) > 0) return;
  running_->progress.files.push_back(path);
  log_.changes().progress[running_->request.turn_id] = running_->progress;
}

Deadline SessionMachine::next_deadline() const {
  const Deadline turn = running_ ? running_->deadline : kNever;
  if (is_saving()) return std::min(turn, sandbox_since_ + kGrace);
  return idle_since() == kNever ? turn : sandbox_since_ + seconds(context_.config.sandbox.idle_s);
}

Deadline SessionMachine::idle_since() const {
  return sandbox_ == SandboxState::kLive && !running_ ? sandbox_since_ : kNever;
}

void SessionMachine::time_passed() {
  const Deadline now = context_.now();
  if (now < next_deadline()) return;
  if (running_ && now >= running_->deadline && running_->stopping) {
    drop_sandbox();
    finish(*running_->stopping);
  } else if (running_ && now >= running_->deadline) {
    stop_running(Outcome::limit(Error(
        "timeout",
        fmt::format("The turn did not finish in {} s. Raise timeout_s, or send another intent to go on.",
                    running_->request.timeout_s))));
  } else if (is_saving()) {
    drop_sandbox();
  } else {
    begin_saving();
  }
  advance();
}

Effects SessionMachine::take_effects() {
  return {std::exchange(log_.changes(), {}), std::exchange(to_agent_, {})};
}

void SessionMachine::advance() {
  while (!running_ && !queue_.empty()) {
    const Deadline deadline = context_.now() + seconds(queue_.front().timeout_s);
    running_ = Running{.request = std::move(queue_.front()), .deadline = deadline};
    queue_.pop_front();
    log_.start(running_->request.turn_id, running_->request.spec);
    if (journal_bytes_ > kMaxJournalBytes) {
      finish(Outcome::limit(
          Error("context_full", "The session's history has reached 128 MiB. Start a new session.")));
    }
  }
  if (!running_) {
    if (sandbox_ == SandboxState::kStarting) drop_sandbox();
    if (winding_down_) begin_saving();
  } else if (sandbox_ == SandboxState::kNone) {
    sandbox_ = SandboxState::kStarting;
    ++sandbox_count_;
  } else if (sandbox_ == SandboxState::kLive && running_->phase == Phase::kWaiting) {
    send_turn(*running_);
  }
}

void SessionMachine::send_turn(Running& turn) {
  const ModelConfig& limits = context_.config.model;
  Json model = {{"max_tokens", limits.max_tokens}, {"max_retries", limits.max_retries}};
  try {
    const ModelName name = context_.config.resolve_model(turn.request.settings.model.value_or(""));
    model["name"] = name.name;
    if (!context_.has_key(name.provider)) model["missing_key"] = missing_key_message(name.provider);
  } catch (const Error& provider_was_removed) {
    model["missing_key"] = provider_was_removed.message();
  }
  turn.phase = Phase::kSent;
  ++turn.sandboxes_tried;
  settings_in_force_ = turn.request.settings;
  send({{"type", door::to_agent::kTurn}, {"spec", turn.request.spec}, {"model", std::move(model)}});
}

void SessionMachine::stop_running(const Outcome& outcome) {
  if (!running_ || running_->stopping) return;
  if (running_->phase == Phase::kWaiting) return finish(outcome);
  running_->stopping = outcome;
  running_->deadline = context_.now() + kGrace;
  send({{"type", door::to_agent::kCancel}});
}

void SessionMachine::finish(Outcome outcome) {
  if (!running_) return;
  const std::string& turn_id = running_->request.turn_id;
  // A turn that completed before the stop reached it did complete.
  if (running_->stopping && outcome.status != TurnStatus::kCompleted) outcome = *running_->stopping;
  if (!running_->open_call_id.empty()) log_.unknown_result(turn_id, running_->open_call_id);
  if (running_->phase == Phase::kBegun && outcome.status != TurnStatus::kCompleted) {
    log_.entry(turn_id, journal::end(outcome));
    if (sandbox_ == SandboxState::kLive) send_entry(log_.changes().journal.back().entry);
  }
  log_.done(turn_id, outcome, running_->progress);
  running_.reset();
  if (sandbox_ == SandboxState::kLive) sandbox_since_ = context_.now();
}

void SessionMachine::end_unstarted(const TurnRequest& request, const Outcome& outcome) {
  log_.start(request.turn_id, request.spec);
  log_.done(request.turn_id, outcome, {});
}

void SessionMachine::begin_saving() {
  if (sandbox_ != SandboxState::kLive) return;
  sandbox_ = SandboxState::kSaving;
  sandbox_since_ = context_.now();
  send({{"type", door::to_agent::kSave}});
}

void SessionMachine::drop_sandbox() {
  sandbox_ = SandboxState::kNone;
  to_agent_.clear();
  call_ids_.clear();
  journal_bytes_ = 0;
}

void SessionMachine::send(const Json& message) {
  to_agent_.push_back(to_text(message));
}

void SessionMachine::send_entry(const std::string& entry) {
  to_agent_.push_back(fmt::format(R"({{"type":"{}","entry":{}}})", door::to_agent::kJournal, entry));
}

}  // namespace glovebox::gateway

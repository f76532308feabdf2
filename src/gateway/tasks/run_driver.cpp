#include "run_driver.hpp"

#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kPauseForRoom = std::chrono::seconds(1);
constexpr int kMostSandboxFailures = 5;
constexpr double kLongestRetryPauseSeconds = 60;
constexpr std::size_t kMaxFilesOfRun = 1000;

bool is_among(ErrorCode code, std::initializer_list<ErrorCode> codes) {
  return std::ranges::count(codes, code) > 0;
}

// The gateway has no room for now. A budget that is spent names a longer wait, and a full quota none.
bool lacks_room(const Error& failure) {
  using enum ErrorCode;
  constexpr double kLongestWaitSeconds = 10;
  return is_among(failure.code(), {kNoCapacity, kRateLimited, kBrowserBusy}) ||
         (failure.code() == kQuotaExceeded && failure.retry_after_s() > 0 &&
          failure.retry_after_s() <= kLongestWaitSeconds);
}

// Every other row would meet it too.
bool stops_batch(const Error& failure) {
  using enum ErrorCode;
  return is_among(failure.code(), {kQuotaExceeded, kNotGranted, kUnauthenticated, kModelUnauthorized,
                                   kEngineUnavailable, kSandboxUnavailable});
}

Error was_cancelled() {
  return {ErrorCode::kCancelled, "The run was cancelled."};
}

}  // namespace

Task<> RunDriver::drive() {
  while (run_.status == RunStatus::kRunning) {
    std::optional<Error> refusal;
    co_await advance(refusal);
    if (refusal) co_await take_failure(*refusal);
  }
}

Task<> RunDriver::advance(std::optional<Error>& refusal) {
  try {
    if (run_.state.is_null()) throw Error(ErrorCode::kConflict, "storage_key does not open this run.");
    if (!task_) task_ = co_await dispatcher_.definition_of(run_.task);
    co_await find_session();
    if (state_.turn_id.empty()) co_await begin_step();
    if (run_.status != RunStatus::kRunning) co_return;
    const std::optional<TurnRecord> turn = co_await send_turn();
    if (!turn) co_return;
    event::Done done = co_await wait_for_done(*turn);
    co_await take_outcome(*turn, std::move(done));
  } catch (const Error& failure) {
    if (is_among(failure.code(),
                 {ErrorCode::kStorageFailed, ErrorCode::kSessionMoved, ErrorCode::kIoError}) ||
        context_.sessions.is_stopping())
      throw;
    // Its session went with the turn in it, and so did the record of what that did.
    if (!state_.turn_id.empty() && turn_may_exist_) state_.may_have_acted = state_.is_in_doubt = true;
    refusal = failure;
  }
}

Caller RunDriver::caller() const {
  Caller caller = caller_from_stored(state_.caller);
  caller.key = context_.keys.find(run_.owner.key_id);
  if (!caller.key) throw Error(ErrorCode::kKeyRevoked, "The key was revoked.");
  caller.require_valid();
  return caller;
}

Task<> RunDriver::find_session() {
  if (session_ || state_.session_id.empty()) co_return;
  session_ = co_await context_.storage.sessions().find(run_.owner, state_.session_id);
  if (session_) co_return;
  if (!state_.turn_id.empty() || state_.may_have_acted || !state_.steps.empty())
    throw Error(ErrorCode::kNotFound, "The run's session was deleted.");
  state_.session_id.clear();
}

Task<> RunDriver::begin_step() {
  const Step& step = task_->steps().at(state_.steps.size());
  state_.step_name = step.name;
  if (cancel_.stop_requested()) throw was_cancelled();
  std::ignore = caller();
  if (step.approval && !state_.is_approved) {
    state_.approval_summary = task_->approval_summary(state_);
    if (session_) co_await dispatcher_.release(*session_);
    run_.approval_id = new_id("apr");
    run_.status = RunStatus::kWaiting;
  } else {
    if (!session_) co_await open_session();
    state_.turn_id = new_id("turn");
    turn_may_exist_ = false;
  }
  co_await save();
}

Task<> RunDriver::open_session() {
  if (auto spare = dispatcher_.take_spare(run_.batch)) {
    session_ = std::move(spare->session);
    state_.earlier_rows = spare->rows;
  } else {
    const Caller owner = caller();
    task_->require_runnable(owner, context_.config);
    const SessionSettings settings = task_->session_settings(owner, context_.config);
    session_ = co_await context_.sessions.create(owner, settings);
    state_.earlier_rows = 0;
  }
  state_.session_id = session_->session_id;
  run_.session = session_->key;
}

Task<std::optional<TurnRecord>> RunDriver::send_turn() {
  if (turn_may_exist_) {
    auto sent = co_await context_.storage.sessions().find_turn(run_.session, state_.turn_id);
    if (sent) co_return sent;
  }
  turn_may_exist_ = false;
  if (cancel_.stop_requested()) throw was_cancelled();
  TurnRequest request = task_->next_turn(state_, run_.batch != 0, caller(), context_.config);
  request.turn_id = state_.turn_id;
  // So that a lost replica's request, which may still be on its way, and this one are the same turn.
  request.idempotency = Idempotency{state_.turn_id, run_.run_id};
  request.webhook = task_->webhook();
  if (request.webhook) request.webhook->run_id = run_.run_id;
  if (run_.allowance_usd >= 0)
    request.max_cost_usd = std::min(request.max_cost_usd.value_or(run_.allowance_usd), run_.allowance_usd);
  context_.members.require_lease();
  if (holder_ != context_.members.own_id()) throw session_moved();
  const TurnRecord turn = co_await context_.sessions.submit(state_.session_id, std::move(request));
  turn_may_exist_ = true;
  co_return turn;
}

Task<event::Done> RunDriver::wait_for_done(TurnRecord turn) {
  Sessions& sessions = context_.sessions;
  std::optional<std::string> data = co_await sessions.wait_for_done(turn, kNever, cancel_);
  if (!data && cancel_.stop_requested()) {
    const SessionRecord session = co_await sessions.find(run_.owner, turn.session_id);
    co_await sessions.cancel(session, turn.turn_id);
    data = co_await sessions.wait_for_done(turn, kNever, std::stop_token());
  }
  if (!data) throw session_moved();
  co_return std::get<event::Done>(parse_event(event::Done::kName, *data).value_or(event::Done()));
}

Task<> RunDriver::take_outcome(TurnRecord turn, event::Done done) {
  const bool is_complete = done.status == TurnStatus::kCompleted && !done.question;
  if (!is_complete) co_await note_actions(turn);
  state_.turn_id.clear();
  state_.usage += done.usage;
  unsaved_usd_ += done.usage.cost_usd;
  if (run_.allowance_usd > 0) run_.allowance_usd = std::max(0.0, run_.allowance_usd - done.usage.cost_usd);
  for (const std::string& file : done.files) {
    if (state_.files.size() < kMaxFilesOfRun && std::ranges::count(state_.files, file) == 0)
      state_.files.push_back(file);
  }
  if (done.question) {
    const Error asked(ErrorCode::kTaskFailed, "The agent asks: " + done.question->text);
    co_await end(RunStatus::kNeedsPerson, asked);
    co_return;
  }
  if (!is_complete) {
    const event::Failure failure = done.error.value_or(event::Failure());
    state_.is_in_doubt = state_.is_in_doubt || failure.code == ErrorCode::kGatewayStopped;
    state_.may_have_acted = state_.may_have_acted || failure.code == ErrorCode::kGatewayStopped;
    throw Error(failure.code, failure.message);
  }
  state_.steps.push_back({state_.step_name, turn.turn_id, done.text, done.output});
  state_.step_name.clear();
  state_.failures = 0;
  state_.is_approved = state_.may_have_acted = state_.is_in_doubt = false;
  if (state_.steps.size() == task_->steps().size()) co_await end(RunStatus::kCompleted, std::nullopt);
}

// Even a call that failed may have changed something.
Task<> RunDriver::note_actions(TurnRecord turn) {
  for (std::int64_t after_id = turn.events_after;;) {
    const auto page = co_await context_.storage.sessions().read_events(turn.session, after_id);
    if (!page) throw Error(ErrorCode::kNotFound, "The run's session was deleted.");
    if (page->empty()) co_return;
    for (const StoredEvent& stored : *page) {
      after_id = stored.id;
      if (stored.turn_id != turn.turn_id) continue;
      if (stored.name == event::Done::kName) co_return;
      if (stored.name == event::Resumed::kName && state_.may_have_acted) state_.is_in_doubt = true;
      const bool acts = stored.name == event::ToolCall::kName &&
                        !tool_has(string_member(parse_own_json(stored.data), "name"), &ToolSpec::read_only);
      if (acts || stored.name == event::Takeover::kName) state_.may_have_acted = true;
    }
  }
}

Task<> RunDriver::take_failure(Error failure) {
  using enum ErrorCode;
  state_.turn_id.clear();
  if (is_among(failure.code(), {kCancelled, kKeyRevoked}) || cancel_.stop_requested()) {
    if (failure.code() != kKeyRevoked && cancel_.stop_requested()) failure = was_cancelled();
    co_await end(RunStatus::kCancelled, failure);
  } else if (lacks_room(failure) ||
             (failure.code() == kSandboxUnavailable && ++sandbox_failures_ < kMostSandboxFailures)) {
    co_await sleep_for(kPauseForRoom, cancel_);
  } else {
    co_await fail(std::move(failure));
  }
}

Task<> RunDriver::fail(Error failure) {
  using enum ErrorCode;
  BatchStore& batches = context_.storage.batches();
  const Step* step =
      task_ && state_.steps.size() < task_->steps().size() ? &task_->steps()[state_.steps.size()] : nullptr;
  bool stops = stops_batch(failure);
  if (failure.code() == kMaxCostUsd && run_.allowance_usd >= 0 && step != nullptr &&
      !step->turn.contains("max_cost_usd")) {
    // Its share was too small. What the others have not used may be enough, for one row at a time.
    const std::optional<BatchRecord> batch = co_await batches.with_key(run_.batch);
    constexpr double kRoundingUsd = 1e-9;
    if (batch && run_.allowance_usd + kRoundingUsd < batch->max_cost_usd - batch->spent_usd - unsaved_usd_) {
      co_await batches.narrow(run_.batch);
      co_await pause(Duration());
      co_return;
    }
    stops = true;
    failure = Error(kMaxCostUsd,
                    "The batch has too little left of its max_cost_usd for another model call. Retry it with "
                    "a higher one.");
  }
  const bool may_retry = step != nullptr && !stops && !is_among(failure.code(), {kNotFound, kInvalidRequest});
  if (may_retry && state_.failures < step->retries) {
    co_await pause(seconds(std::min(kLongestRetryPauseSeconds, std::exp2(state_.failures++))));
    co_return;
  }
  if (stops && run_.batch != 0)
    co_await batches.stop(run_.batch, RunStatus::kFailed, describe_error(failure));
  // Only a model or a tool that saw the failure can vouch that the step did not take effect.
  if (!state_.may_have_acted ||
      (!state_.is_in_doubt && is_among(failure.code(), {kTaskFailed, kStepFailed}))) {
    co_await end(RunStatus::kFailed, failure);
    co_return;
  }
  const Error doubt(failure.code(),
                    failure.message() + " The step may have taken effect, so check the site.");
  co_await end(RunStatus::kNeedsPerson, doubt);
}

Task<> RunDriver::end(RunStatus status, std::optional<Error> error) {
  if (!run_.state.is_null()) run_.state = to_stored(state_);
  end_run(run_, status, error);
  state_ = run_state_from(run_.state);
  co_await save();
  if (!session_) co_return;
  if (status == RunStatus::kCompleted && run_.batch != 0 &&
      state_.earlier_rows + 1 < task_->rows_per_session()) {
    dispatcher_.add_spare(run_.batch, {*session_, state_.earlier_rows + 1});
  } else {
    co_await dispatcher_.release(*session_);
  }
}

Task<> RunDriver::pause(Duration duration) {
  run_.status = RunStatus::kQueued;
  run_.due_ms = now_ms() + std::chrono::ceil<std::chrono::milliseconds>(duration).count();
  return save();
}

Task<> RunDriver::save() {
  if (!run_.state.is_null()) run_.state = to_stored(state_);
  const bool is_saved = co_await dispatcher_.save(run_, std::exchange(unsaved_usd_, 0));
  if (!is_saved) throw session_moved();
}

}  // namespace glovebox::gateway

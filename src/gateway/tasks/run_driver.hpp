#pragma once

#include "glovebox/gateway/tasks/dispatcher.hpp"

namespace glovebox::gateway {

// Takes a claimed run as far as it goes without waiting for a person or a pause. It stores each turn's id
// before it sends the turn, so whoever takes the run up after a crash finds that turn, and never repeats it.
class RunDriver {
 public:
  RunDriver(Dispatcher& dispatcher, RunRecord run, std::stop_token cancel)
      : dispatcher_(dispatcher),
        context_(dispatcher.context()),
        run_(std::move(run)),
        state_(run_state_from(run_.state)),
        cancel_(std::move(cancel)) {}

  // Throws if it must leave the run as it is stored.
  Task<> drive();

 private:
  // A failure that trying again would not cure is left in `refusal`.
  Task<> advance(std::optional<Error>& refusal);
  [[nodiscard]] Caller caller() const;
  Task<> find_session();
  Task<> begin_step();
  Task<> open_session();
  Task<std::optional<TurnRecord>> send_turn();
  Task<event::Done> wait_for_done(TurnRecord turn);
  Task<> take_outcome(TurnRecord turn, event::Done done);
  Task<> note_actions(TurnRecord turn);
  Task<> take_failure(Error failure);
  Task<> fail(Error failure);
  Task<> end(RunStatus status, std::optional<Error> error);
  Task<> pause(Duration duration);
  Task<> save();

  Dispatcher& dispatcher_;
  const TaskContext& context_;
  RunRecord run_;
  RunState state_;
  std::stop_token cancel_;
  std::string holder_ = context_.members.own_id();
  std::shared_ptr<const TaskDefinition> task_;
  std::optional<SessionRecord> session_;
  bool turn_may_exist_ = true;
  int sandbox_failures_ = 0;
  double unsaved_usd_ = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "glovebox/base/time.hpp"
#include "glovebox/gateway/store/records.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::gateway {

// A session's relation to its sandbox. All that is true of one sandbox only, such as its unsent messages and
// how far it is with the turn, lives in the state that has that sandbox, and so cannot outlast it.
//
//   None -> Starting -> Connected (idle <-> sent -> begun -> idle; idle -> saving) -> None
//              '-> Refused -> None
class SandboxLink {
 public:
  // What a connected sandbox is doing. A turn has begun with its first journal entry.
  enum class Work : std::uint8_t { kIdle, kTurnSent, kTurnBegun, kSaving };

  // 0 for no sandbox. Whenever it changes, the old sandbox must go.
  [[nodiscard]] int number() const;
  [[nodiscard]] bool is_none() const { return std::holds_alternative<None>(state_); }
  [[nodiscard]] bool is_starting() const { return std::holds_alternative<Starting>(state_); }
  [[nodiscard]] bool is(Work work) const { return since(work) != kNever; }
  [[nodiscard]] bool has_turn() const { return is(Work::kTurnSent) || is(Work::kTurnBegun); }
  // Connected, and not about to go.
  [[nodiscard]] bool is_live() const { return is(Work::kIdle) || has_turn(); }
  // When it took up that work, or kNever if it is doing something else.
  [[nodiscard]] Deadline since(Work work) const;
  // When to ask again after a refusal, or kNever.
  [[nodiscard]] Deadline retry_at() const;

  void start() { state_ = Starting{++started_}; }
  void refuse_until(Deadline retry_at) { state_ = Refused{retry_at}; }
  // For a sandbox that is starting. Sends it the session's browser state and history.
  void connect(door::to_agent::Attach attach, const SessionMemory& memory, Deadline now);
  void drop() { state_ = None{}; }

  // The rest do nothing, or give false, unless it is live.
  void set_work(Work work, Deadline now);
  void send(door::to_agent::Control message);
  void send_entry(std::string_view stored_entry);
  // False if the session has had a call with this id, in this sandbox or an earlier one.
  bool claim_call_id(const std::string& call_id);
  void hand_back();
  // False unless a hand-back awaits its answer. One may still arrive while it saves.
  bool take_hand_back_answer();

  // These hold while it saves, too. Each order lets an agent send only a few late states.
  bool take_late_state();
  // Whether its last state said that parts of the next are on their way.
  [[nodiscard]] bool is_sending_parts() const;
  void set_sending_parts(bool is_sending);

  [[nodiscard]] bool has_messages() const;
  std::vector<std::string> take_messages();

 private:
  struct None {};
  struct Refused {
    Deadline retry_at;
  };
  struct Starting {
    int number;
  };
  struct Connected {
    int number;
    Work work;
    Deadline since;
    std::vector<std::string> outbox;
    std::set<std::string> call_ids;
    int unanswered_hand_backs;
    int late_states_expected;
    bool is_sending_parts;
  };

  Connected* live() { return is_live() ? &std::get<Connected>(state_) : nullptr; }

  std::variant<None, Refused, Starting, Connected> state_;
  int started_ = 0;
};

}  // namespace glovebox::gateway

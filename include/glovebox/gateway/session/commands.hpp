#pragma once

#include <variant>

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/session/machine_context.hpp"
#include "glovebox/gateway/session/turn_request.hpp"

// What only a session's owner can do. Another replica sends it there.
namespace glovebox::gateway {
namespace command {

struct Submit {
  TurnRequest request;
  bool is_first = false;  // the session was made for it
};
struct Cancel {
  std::string turn_id;  // empty for the running turn
};
struct Suspend {};
struct Erase {
  std::optional<std::int64_t> unless_after_event;  // if it has a later one, this fails with conflict
};
struct Approve {
  std::string approval_id;
  bool approves = false;
  AuditEntry by_whom;
};
struct Answer {
  std::string question_id;
  std::optional<std::string> answer;
  AuditEntry by_whom;
};
// Only loads the session, so that its unfinished turns go on.
struct Adopt {};

}  // namespace command

using Command = std::variant<command::Submit, command::Cancel, command::Suspend, command::Erase,
                             command::Approve, command::Answer, command::Adopt>;

// A command with its session, as it travels.
struct Order {
  SessionRecord session;
  Command command;
  bool is_repeat = false;  // an earlier try may have been carried out
};

// The turn that a command has queued or cancelled, if it has one.
using CommandResult = std::optional<TurnRecord>;

Json encode_order(const Order& order);
// Throws unauthenticated for a turn whose key is not known.
Order parse_order(const Json& json, const MachineContext& context);
Json encode_result(const CommandResult& result);
CommandResult parse_result(const Json& json);

}  // namespace glovebox::gateway

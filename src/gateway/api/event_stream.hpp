#pragma once

#include "call.hpp"

namespace glovebox::gateway {

// Which of a session's events a stream carries.
struct StreamRange {
  SessionKey session = 0;
  std::int64_t after_id = 0;
  std::string turn_id;  // if not empty, this turn's events only, up to its "done"
  bool follow = true;   // wait for events that are not there yet
};

// Last-Event-ID, or else ?after=, or else 0.
std::int64_t resume_point(const Call& call);

// Answers with Server-Sent Events, until the range ends, the peer leaves or the caller's key or token ends.
Task<> stream_events(Call& call, Sessions& sessions, const TakeoverLinks& links, StreamRange range);

}  // namespace glovebox::gateway

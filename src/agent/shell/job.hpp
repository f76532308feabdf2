#pragma once

#include <memory>
#include <vector>

#include "glovebox/base/files.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/protocol/shell_messages.hpp"

namespace glovebox::agent {

// A job's time limit, which may move while it runs.
struct JobClock {
  Deadline deadline;
  bool is_held = false;  // the job is not ended meanwhile
  Signal changed;
};

// A command or a script, as a process.
struct Job {
  net::ProcessOptions process;
  std::vector<Descriptor> inputs;  // its descriptors from 3 on
  std::shared_ptr<JobClock> clock;
  // Its two streams are joined, and at its time limit it has a moment to say where it is.
  bool is_script = false;
};

// Says how it ended. Throws an Error if it did not start. At the limit on processes it kills all others that
// it may, so call it in a shell's sandbox only.
Task<door::shell::CommandResult> run_job(Job job, std::stop_token stop);

}  // namespace glovebox::agent

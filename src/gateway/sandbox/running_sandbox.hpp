#pragma once

#include "glovebox/gateway/sandbox/sandbox.hpp"

namespace glovebox::gateway {

// Opens a door, starts an instance behind it, and waits until its agent is ready. If that fails, it throws
// the cause and leaves nothing behind.
Task<std::shared_ptr<Sandbox>> start_sandbox(Executor executor, Backend& backend, DoorSite doors,
                                             SandboxPlan plan, DoorServices services,
                                             SandboxOutputs& outputs);

}  // namespace glovebox::gateway

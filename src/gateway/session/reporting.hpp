#pragma once

#include "glovebox/gateway/session/session_log.hpp"

namespace glovebox::gateway {

// Gives the log and the metrics the turns and calls that a commit has ended.
void report_endings(const std::string& session_id, const Effects& effects);

}  // namespace glovebox::gateway

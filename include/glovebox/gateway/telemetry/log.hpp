#pragma once

#include <spdlog/common.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/base/time.hpp"

namespace glovebox::gateway {

// The named values of one line of the log. Those whose value is null or "" are left out.
using LogFields = std::vector<std::pair<std::string_view, Json>>;

// Sends spdlog's lines to stderr, as "text" or as "json", with control characters escaped. No call waits for
// stderr's reader: lines are dropped and counted instead. Call it once, on the loop's thread.
void start_logging(const std::string& level, const std::string& format);

// As text, the message and then NAME=VALUE for each field. `in_message` are fields that only JSON repeats.
void log_event(spdlog::level::level_enum level, std::string_view message, const LogFields& fields,
               const LogFields& in_message = {});

// To a tenth of a millisecond.
double logged_seconds(Duration duration);

// The ids in a W3C traceparent header. Both are empty if it is not valid.
struct Trace {
  std::string trace_id;
  std::string parent_id;
};

Trace parse_traceparent(std::string_view header);

}  // namespace glovebox::gateway

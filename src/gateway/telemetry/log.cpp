#include "glovebox/gateway/telemetry/log.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxFieldBytes = 1000;

bool logs_json = false;
// Passes a line's fields to the formatter, which runs on the same thread. spdlog carries only a message.
thread_local std::string members_of_line;

class JsonFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& line, spdlog::memory_buf_t& out) override {
    const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(line.time.time_since_epoch());
    fmt::format_to(std::back_inserter(out), R"({{"time":"{}","level":"{}","message":{}{}}}{})",
                   to_rfc3339(time.count()), spdlog::level::to_string_view(line.level),
                   to_text(std::string(line.payload.data(), line.payload.size())), members_of_line, '\n');
  }
  [[nodiscard]] std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<JsonFormatter>();
  }
};

bool is_left_out(const Json& value) {
  return value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty());
}

// Only a plain word goes without quotes, so that no value can pass for another field or line.
std::string value_text(const Json& value) {
  if (!value.is_string()) return to_text(value);
  const auto& text = value.get_ref<const std::string&>();
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.' || byte == '/';
  };
  const bool is_word = !logs_json && text.size() <= kMaxFieldBytes && std::ranges::all_of(text, is_plain);
  return is_word ? text : quote(text, kMaxFieldBytes);
}

std::string fields_text(const LogFields& fields) {
  std::string text;
  for (const auto& [name, value] : fields) {
    if (is_left_out(value)) continue;
    text.append(logs_json ? ",\"" : " ").append(name).append(logs_json ? "\":" : "=");
    text += value_text(value);
  }
  return text;
}

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_trace_part(std::string_view text, std::size_t digits) {
  return is_hex(text, digits) && text.find_first_not_of('0') != std::string_view::npos;
}

}  // namespace

void start_logging(const std::string& level, const std::string& format) {
  logs_json = format == "json";
  spdlog::set_default_logger(spdlog::stderr_color_mt("gateway"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  if (logs_json) spdlog::set_formatter(std::make_unique<JsonFormatter>());
  spdlog::set_level(spdlog::level::from_str(level));
}

void log_event(spdlog::level::level_enum level, std::string_view message, const LogFields& fields,
               const LogFields& in_message) {
  if (!spdlog::should_log(level)) return;
  if (!logs_json) return spdlog::log(level, "{}{}", message, fields_text(fields));
  members_of_line = fields_text(in_message) + fields_text(fields);
  spdlog::log(level, "{}", message);
  members_of_line.clear();
}

double logged_seconds(Duration duration) {
  return std::round(to_seconds(duration) * 1e4) / 1e4;
}

Trace parse_traceparent(std::string_view header) {
  const std::vector<std::string_view> parts = split(header, '-');
  // A later version may add parts.
  if (parts.size() < 4 || !is_hex(parts[0], 2) || parts[0] == "ff" || (parts[0] == "00" && parts.size() > 4))
    return {};
  if (!is_trace_part(parts[1], 32) || !is_trace_part(parts[2], 16) || !is_hex(parts[3], 2)) return {};
  return {std::string(parts[1]), std::string(parts[2])};
}

}  // namespace glovebox::gateway

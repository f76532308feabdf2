#include "glovebox/gateway/telemetry/log.hpp"

#include <spdlog/details/os.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <thread>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "line_writer.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxFieldBytes = 1000;
constexpr std::size_t kMaxWaitingBytes = std::size_t{1024} * 1024;
constexpr auto kLastLinesLimit = std::chrono::seconds(3);
constexpr metrics::Counter kDroppedLines{"glovebox_log_lines_dropped_total",
                                         "Lines of the log that standard error did not take."};

bool logs_json = false;
// Passes a line's fields to the formatter, which runs on the same thread. spdlog carries only a message.
thread_local std::string members_of_line;

class JsonFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& line, spdlog::memory_buf_t& out) override {
    const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(line.time.time_since_epoch());
    fmt::format_to(std::back_inserter(out), R"({{"time":"{}","level":"{}","message":{}{}}})",
                   to_rfc3339(time.count()), spdlog::level::to_string_view(line.level),
                   to_text(std::string(line.payload.data(), line.payload.size())), members_of_line);
  }
  [[nodiscard]] std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<JsonFormatter>();
  }
};

// What ends a line, steers a terminal, turns the text's direction or cannot be seen.
bool is_control(std::uint32_t code) {
  constexpr std::array<std::pair<std::uint32_t, std::uint32_t>, 8> kRanges = {{{0, 0x1F},
                                                                               {0x7F, 0x9F},
                                                                               {0x61C, 0x61C},
                                                                               {0x200B, 0x200F},
                                                                               {0x2028, 0x202E},
                                                                               {0x2060, 0x206F},
                                                                               {0xFEFF, 0xFEFF},
                                                                               {0xFFF9, 0xFFFB}}};
  return std::ranges::any_of(kRanges,
                             [code](auto range) { return code >= range.first && code <= range.second; });
}

// The escapes are JSON's, so a JSON line or a quoted field still parses to the same text.
std::string with_controls_escaped(std::string text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte >= 0x20 && byte < 0x7F; })) return text;
  if (find_invalid_utf8(text)) text = parse_own_json(to_text(text)).get<std::string>();
  std::string escaped;
  for (std::string_view rest = text; !rest.empty();) {
    const auto first = static_cast<unsigned char>(rest.front());
    const int ones = std::countl_one(first);
    const std::string_view bytes = rest.substr(0, std::max(ones, 1));
    std::uint32_t code = first & (0x7FU >> ones);
    for (const char byte : bytes.substr(1)) code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
    escaped += is_control(code) ? fmt::format("\\u{:04x}", code) : std::string(bytes);
    rest.remove_prefix(bytes.size());
  }
  return escaped;
}

std::unique_ptr<spdlog::formatter> new_formatter() {
  if (logs_json) return std::make_unique<JsonFormatter>();
  return std::make_unique<spdlog::pattern_formatter>("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v",
                                                     spdlog::pattern_time_type::utc, "");
}

std::string line_text(spdlog::formatter& formatter, const spdlog::details::log_msg& line) {
  static const bool has_colour = ::isatty(STDERR_FILENO) == 1 && spdlog::details::os::is_color_terminal();
  constexpr std::array kColourOfLevel = {"37", "36", "32", "33;1", "31;1", "1;41", "0"};
  spdlog::memory_buf_t formatted;
  formatter.format(line, formatted);
  std::string text = with_controls_escaped(fmt::to_string(formatted)) + '\n';
  if (has_colour && line.color_range_end > line.color_range_start) {
    text.insert(line.color_range_end, "\x1B[m");
    text.insert(line.color_range_start, fmt::format("\x1B[{}m", kColourOfLevel.at(line.level)));
  }
  return text;
}

std::string dropped_lines_notice(std::size_t count) {
  const std::string message = fmt::format(
      "{} lines of the log were dropped here, as standard error did not take them. Check what reads it.",
      count);
  const std::string members = std::exchange(members_of_line, "");  // they are the next line's
  std::string text = line_text(*new_formatter(), {"gateway", spdlog::level::warn, message});
  members_of_line = members;
  return text;
}

// Never destroyed, as its thread may be stuck in a write when the process exits.
LineWriter& standard_error() {
  static auto* const writer = new LineWriter(STDERR_FILENO, kMaxWaitingBytes, dropped_lines_notice);
  return *writer;
}

class StandardErrorSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  StandardErrorSink() : base_sink(new_formatter()) {}

 private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    standard_error().write(line_text(*formatter_, line));
    if (std::this_thread::get_id() != loop_thread_) return;  // no other may use a metric
    const std::size_t dropped = standard_error().dropped();
    if (dropped > counted_) kDroppedLines.add({}, static_cast<double>(dropped - counted_));
    counted_ = dropped;
  }
  void flush_() override {}

  std::thread::id loop_thread_ = std::this_thread::get_id();
  std::size_t counted_ = 0;
};

// For std::cerr, so that the error which ends the gateway follows the log's lines, and cannot block either.
class StandardErrorBuffer final : public std::stringbuf {
  int sync() override {
    if (!view().ends_with('\n')) return 0;
    standard_error().write(str());
    str("");
    return 0;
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
  kDroppedLines.add({}, 0);
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("gateway", std::make_shared<StandardErrorSink>()));
  static auto* const buffer = new StandardErrorBuffer;  // std::cerr outlasts every static object
  std::cerr.rdbuf(buffer);
  std::atexit([] { standard_error().wait_until_written(after(kLastLinesLimit)); });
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

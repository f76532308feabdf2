#include "terminal.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "glovebox/base/text.hpp"

namespace glovebox::cli {
namespace {

bool answer_line_is_open = false;

// The length of the character that starts the text, if it could steer a terminal.
std::size_t control_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first == '\n' || first == '\t') return 0;
  if (first < 0x20 || first == 0x7F) return 1;
  if (first == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0) return 2;
  if (first != 0xE2) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const auto third = static_cast<unsigned char>(text[2]);
  const bool reorders = (second == 0x80 && third >= 0xAA && third <= 0xAE) ||
                        (second == 0x81 && third >= 0xA6 && third <= 0xA9);
  return reorders ? 3 : 0;
}

bool uses_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string cell_text(const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return replace_all(value.get<std::string>(), "\n", " ");
  if (value.is_number_float()) return fmt::format("{:.4f}", value.get<double>());
  if (!value.is_array()) return to_text(value);
  std::vector<std::string> parts;
  for (const Json& part : value) parts.push_back(cell_text(part));
  return fmt::format("{}", fmt::join(parts, ","));
}

// Keeps a terminal from echoing, for as long as it lives.
class HiddenTyping {
 public:
  HiddenTyping() {
    is_hidden_ = ::tcgetattr(STDIN_FILENO, &usual_) == 0;
    if (!is_hidden_) return;
    termios quiet = usual_;
    quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet);
  }
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping() { restore(TCSANOW); }

  // Also drops a line that is half typed, which the shell would get and show.
  void abandon() { restore(TCSAFLUSH); }

 private:
  void restore(int when) {
    if (std::exchange(is_hidden_, false)) ::tcsetattr(STDIN_FILENO, when, &usual_);
  }

  termios usual_{};
  bool is_hidden_ = false;
};

}  // namespace

std::string harmless(std::string_view text) {
  const std::string valid = parse_own_json(to_text(text));
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::size_t length = control_length(rest);
    if (length == 0) shown += rest.front();
    if (length > 0 && !rest.starts_with("\r\n")) shown += "\xEF\xBF\xBD";
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

void print(std::string_view text) {
  if (text.empty()) return;
  std::cout << harmless(text) << std::flush;
  answer_line_is_open = !text.ends_with('\n');
}

void print_json(const Json& value) {
  std::cout << value.dump(-1, ' ', true, Json::error_handler_t::replace) << '\n' << std::flush;
}

void print_table(const Json& items, const std::vector<std::string>& columns) {
  std::vector<std::string> lines(items.size() + 1);
  for (const std::string& column : columns) {
    std::vector<std::string> cells = {column};
    for (const Json& item : items) cells.push_back(cell_text(member(item, column)));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t row = 0; row < lines.size(); ++row)
      lines[row] += fmt::format("{:{}}  ", cells[row], width);
  }
  for (const std::string& line : lines) print(fmt::format("{}\n", trim(line)));
}

void print_error_text(std::string_view text) {
  std::cerr << harmless(text);
}

void remark(std::string_view line, Tone tone) {
  constexpr std::array kColours = {"0", "2", "31", "1;33"};
  if (std::exchange(answer_line_is_open, false) && ::isatty(STDOUT_FILENO) == 1)
    std::cout << '\n' << std::flush;
  if (tone == Tone::kPlain || !uses_colour()) {
    std::cerr << harmless(line) + "\n";
  } else {
    std::cerr << fmt::format("\x1B[{}m{}\x1B[0m\n", kColours.at(static_cast<std::size_t>(tone)),
                             harmless(line));
  }
}

void show_progress(std::string_view text) {
  if (::isatty(STDERR_FILENO) == 1) std::cerr << fmt::format("\r{:78}\r", harmless(clip(text, 75)));
}

bool input_is_terminal() {
  return ::isatty(STDIN_FILENO) == 1;
}

Task<std::optional<std::string>> read_line(std::string prompt, Typing typing, std::stop_token stop) {
  // What was typed before the question is no answer to it.
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  std::optional<HiddenTyping> hidden;
  if (typing == Typing::kHidden) hidden.emplace();
  // After a stop, the program may exit before this coroutine runs again.
  const std::stop_callback on_stop(stop, [&hidden] {
    if (hidden) hidden->abandon();
  });
  if (!stop.stop_requested()) remark(prompt, Tone::kAsking);
  std::string line;
  while (!stop.stop_requested()) {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    if (::poll(&input, 1, 0) == 0) {
      co_await sleep_for(seconds(0.03), stop);
      continue;
    }
    char byte = 0;
    const bool has_ended = ::read(STDIN_FILENO, &byte, 1) != 1;
    if (has_ended && line.empty()) break;
    if (has_ended || byte == '\n') co_return line;
    line += byte;
  }
  co_return std::nullopt;
}

std::string read_unechoed_line(std::string_view prompt) {
  const HiddenTyping hidden;
  if (input_is_terminal()) std::cerr << prompt;
  std::string line;
  std::getline(std::cin, line);
  return line;
}

}  // namespace glovebox::cli

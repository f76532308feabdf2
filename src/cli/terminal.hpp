#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

// All that the command line shows passes through here, so that no page can steer the terminal.
namespace glovebox::cli {

// How a remark is coloured on a terminal.
enum class Tone : std::uint8_t { kPlain, kFaint, kBad, kAsking };
// Whether a terminal echoes what is typed.
enum class Typing : std::uint8_t { kShown, kHidden };

// With U+FFFD for broken bytes, controls other than tab and line feed, and marks that reorder text.
std::string harmless(std::string_view text);

// Answers go to standard output, and all else to standard error, a line at a time.
void print(std::string_view text);
void print_json(const Json& value);
// Columns of these members, under their names.
void print_table(const Json& items, const std::vector<std::string>& columns);
void print_error_text(std::string_view text);
void remark(std::string_view line, Tone tone = Tone::kPlain);
// Rewrites one line, on a terminal only. Empty text clears it.
void show_progress(std::string_view text);

bool input_is_terminal();
// Shows the prompt, and reads the answer. Nothing at the end of the input, or on a stop.
Task<std::optional<std::string>> read_line(std::string prompt, Typing typing, std::stop_token stop);
std::string read_unechoed_line(std::string_view prompt);

}  // namespace glovebox::cli

#pragma once

#include <functional>

#include "glovebox/gateway/tasks/definition.hpp"

// Reads a batch's rows as they arrive, holding one at a time. Every mistake is an invalid_request that names
// its row and column.
namespace glovebox::gateway {

inline constexpr std::int64_t kMostRows = 200000;
inline constexpr std::size_t kMaxRowsBytes = std::size_t{64} * 1024 * 1024;

// Gives the next UTF-8 text, and none at the end.
using TextSource = std::function<std::string()>;
// Takes each input, checked and with its defaults.
using InputSink = std::function<void(const Json& input)>;

// A table whose header names the parameters. Gives the names of the columns that are none.
std::vector<std::string> read_csv_rows(const TextSource& source, const TaskDefinition& task,
                                       const InputSink& sink);
// A list, or an object with the list as "inputs". Gives the rest of that object.
Json read_json_rows(const TextSource& source, const TaskDefinition& task, const InputSink& sink);

// For both. `place` says where the row is, such as "Row 3".
Json checked_row(const TaskDefinition& task, Json input, std::int64_t number, const std::string& place,
                 const std::function<std::string(const std::string& name)>& column_of);

// One line of a CSV file. No text in it is taken for a formula.
std::string csv_line(const std::vector<Json>& cells);

}  // namespace glovebox::gateway

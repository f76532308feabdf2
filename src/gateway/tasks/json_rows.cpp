#include <fmt/format.h>

#include <istream>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/tasks/rows.hpp"

namespace glovebox::gateway {
namespace {

// The library reads a stream. This one fails when a single row goes on for too long.
class RowStream final : public std::streambuf {
 public:
  explicit RowStream(const TextSource& source) : source_(source) {}

  void end_row() { row_bytes_ = 0; }

 private:
  int_type underflow() override {
    if (row_bytes_ > 8 * Parameters::kMaxInputBytes)
      throw invalid_request("A row is larger than 64 KiB. Shorten it.");
    piece_ = source_();
    row_bytes_ += piece_.size();
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

  const TextSource& source_;
  std::string piece_;
  std::size_t row_bytes_ = 0;
};

}  // namespace

Json checked_row(const TaskDefinition& task, Json input, std::int64_t number, const std::string& place,
                 const std::function<std::string(const std::string&)>& column_of) {
  if (number > kMostRows)
    throw Error(ErrorCode::kTooLarge, "A batch may have 200,000 rows at most. Split it.");
  try {
    return task.checked_input(std::move(input));
  } catch (const BadValue& bad) {
    throw invalid_request(
        fmt::format("{}, column {}: {} No row has run.", place, quote(column_of(bad.name)), bad.what()));
  } catch (const Error& problem) {
    throw invalid_request(fmt::format("{}: {} No row has run.", place, problem.what()));
  }
}

Json read_json_rows(const TextSource& source, const TaskDefinition& task, const InputSink& sink) {
  using Event = Json::parse_event_t;
  RowStream buffer(source);
  std::istream stream(&buffer);
  int row_depth = 0;
  bool is_in_list = false;
  std::int64_t count = 0;
  const auto take = [&](int depth, Event event, Json& parsed) {
    if (depth > kMaxJsonDepth) throw invalid_request(fmt::format("Row {} is nested too deeply.", count + 1));
    if (depth == 0 && event == Event::array_start) is_in_list = true;
    if (depth == 1 && event == Event::key) is_in_list = parsed == "inputs";
    if (row_depth == 0 && is_in_list && event == Event::array_start) row_depth = depth + 1;
    const bool is_whole = event == Event::value || event == Event::object_end || event == Event::array_end;
    if (!is_in_list || row_depth == 0 || depth != row_depth || !is_whole) return true;
    ++count;
    sink(checked_row(task, std::move(parsed), count, fmt::format("Row {}", count), std::identity()));
    buffer.end_row();
    return false;
  };
  try {
    Json rest = Json::parse(stream, take);
    if (row_depth == 0) throw invalid_request(R"("inputs" must be a list of objects, one for each row.)");
    if (!rest.is_object()) return Json::object();
    rest.erase("inputs");
    return rest;
  } catch (const Json::exception& problem) {
    const std::string_view cause = problem.what();
    throw invalid_request(
        fmt::format("The body is not JSON, after row {}: {}. For CSV, send Content-Type: text/csv.", count,
                    clip(cause.substr(cause.find(']') + 2), 200)));
  }
}

}  // namespace glovebox::gateway

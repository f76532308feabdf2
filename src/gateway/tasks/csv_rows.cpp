#include <csv.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/tasks/rows.hpp"

namespace glovebox::gateway {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kHeaderSearchBytes = std::size_t{64} * 1024;
constexpr std::int64_t kHeaderSearchLines = 20;
constexpr std::size_t kMaxRecordBytes = 4 * Parameters::kMaxInputBytes;

// One row of the file, numbered as a spreadsheet would.
struct CsvRecord {
  std::int64_t line = 1;
  Cells cells;
};

// libcsv, as a source of records that are not blank.
class CsvParser {
 public:
  CsvParser(char delimiter, bool is_strict) {
    csv_init(&parser_, CSV_REPALL_NL | (is_strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, kHeaderSearchBytes);
  }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  // Give it no text at the end.
  std::vector<CsvRecord> feed(std::string_view text) {
    const bool is_read = text.empty() ? csv_fini(&parser_, end_cell, end_record, this) == 0
                                      : csv_parse(&parser_, text.data(), text.size(), end_cell, end_record,
                                                  this) == text.size();
    if (!is_read || record_bytes_ + csv_get_buffer_size(&parser_) > 2 * kMaxRecordBytes) {
      throw invalid_request(fmt::format(
          R"(Line {} of the file, column {}: a quote is not closed or stands inside a cell, or the row is too long. Put such a cell in quotes, and write each of its own as "".)",
          record_.line, record_.cells.size() + 1));
    }
    return std::exchange(records_, {});
  }

 private:
  static void end_cell(void* bytes, std::size_t size, void* owner) {
    auto& self = *static_cast<CsvParser*>(owner);
    self.record_bytes_ += size + 1;
    self.record_.cells.push_back(size == 0 ? "" : std::string(static_cast<const char*>(bytes), size));
  }

  static void end_record(int ending, void* owner) {
    auto& self = *static_cast<CsvParser*>(owner);
    if (std::exchange(self.last_ending_, ending) == '\r' && ending == '\n' && self.record_.cells.empty())
      return;
    self.record_bytes_ = 0;
    CsvRecord record = std::exchange(self.record_, {self.record_.line + 1});
    if (std::ranges::any_of(record.cells, [](const std::string& cell) { return !trim_pasted(cell).empty(); }))
      self.records_.push_back(std::move(record));
  }

  csv_parser parser_{};
  CsvRecord record_;
  std::size_t record_bytes_ = 0;
  int last_ending_ = 0;
  std::vector<CsvRecord> records_;
};

struct CsvHeader {
  char delimiter = ',';
  CsvRecord record;
  std::map<std::size_t, const Parameters::Parameter*> columns;
  std::string repeated;  // a parameter that two columns name

  [[nodiscard]] std::pair<std::size_t, std::size_t> rank() const {
    return {columns.size(), std::min<std::size_t>(record.cells.size(), 2)};
  }
};

// "First Name" names first_name, and "ÅR" names år.
bool names_loosely(std::string_view heading, const std::string& name) {
  const auto plain = [](std::string_view text) {
    return fmt::format("{}", fmt::join(words_of(trim_pasted(text)), ""));
  };
  const std::string wanted = plain(name);
  const std::string given = plain(heading);
  if (wanted.empty() || given == wanted) return !wanted.empty();
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  return given.size() == wanted.size() && !std::ranges::all_of(wanted, is_ascii) &&
         RE2::FullMatch(given, RE2("(?i)" + RE2::QuoteMeta(wanted), RE2::Quiet));
}

CsvHeader as_header(char delimiter, CsvRecord record, const Parameters& parameters) {
  constexpr std::size_t kMostColumns = 1000;
  CsvHeader header{delimiter, std::move(record)};
  const Cells& cells = header.record.cells;
  for (const Parameters::Parameter& parameter : parameters.all()) {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> loose;
    for (std::size_t at = 0; at < std::min(cells.size(), kMostColumns); ++at) {
      if (trim_pasted(cells[at]) == parameter.name) exact.push_back(at);
      if (names_loosely(cells[at], parameter.name) || names_loosely(cells[at], parameter.title))
        loose.push_back(at);
    }
    // A column that another parameter names exactly is that one's.
    std::erase_if(loose, [&](std::size_t at) {
      return cells[at] != parameter.name &&
             std::ranges::count(parameters.all(), cells[at], &Parameters::Parameter::name) > 0;
    });
    const std::vector<std::size_t>& found = loose.empty() ? exact : loose;
    if (found.size() > 1 || (!found.empty() && !header.columns.emplace(found.front(), &parameter).second)) {
      header.repeated = parameter.name;
      header.columns.emplace(found.front(), &parameter);
    }
  }
  return header;
}

// The line, among the first, that names the most parameters with one of the usual delimiters.
CsvHeader find_header(std::string_view beginning, const Parameters& parameters) {
  CsvHeader best;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvParser parser(delimiter, false);
    std::vector<CsvRecord> records = parser.feed(beginning.substr(0, kHeaderSearchBytes));
    std::ranges::move(parser.feed(""), std::back_inserter(records));
    for (CsvRecord& record : records) {
      if (record.line > kHeaderSearchLines) break;
      if (CsvHeader header = as_header(delimiter, std::move(record), parameters); header.rank() > best.rank())
        best = std::move(header);
    }
  }
  std::vector<std::string> missing;
  for (const Parameters::Parameter& parameter : parameters.all()) {
    const bool is_there =
        std::ranges::any_of(best.columns, [&](const auto& column) { return column.second == &parameter; });
    if (!is_there && (best.columns.empty() || (parameter.is_required && parameter.fallback.is_null())))
      missing.push_back(quote(parameter.name));
  }
  if (parameters.all().empty())
    throw invalid_request(R"(The task has no "parameters", so no column could name one.)");
  if (!missing.empty())
    throw invalid_request(
        fmt::format("The file has no column {}. One of its first 20 lines must name the columns.",
                    fmt::join(missing, ", ")));
  if (!best.repeated.empty())
    throw invalid_request(
        fmt::format("Line {} of the file: more than one column could be {}. Rename the others.",
                    best.record.line, quote(best.repeated)));
  return best;
}

// Where cells are parted by semicolons, a comma is the decimal mark.
Json number_in(std::string text, const std::string& name, char delimiter) {
  static const RE2 grouped(R"([+-]?[1-9]\d{0,2}[.,]\d{3})");
  static const RE2 plain(R"(\+?(-?)0*(\d+(?:\.\d*[1-9])?)(?:\.?0*))");
  if (RE2::FullMatch(text, grouped) && (delimiter == ';' || text.find(',') != std::string::npos))
    throw BadValue(name, quote(text) +
                             " could be a fraction, or thousands. Write thousands with no separator, or add "
                             "a 0 to the fraction.");
  static const RE2 scientific(R"(-?[1-9](?:[.,]\d+)?[eE](?:-\d\d?|\+?(?:0?\d|10)))");
  if (RE2::FullMatch(text, scientific)) {
    // From 12 digits, a spreadsheet writes a number like this by itself, and drops its last ones.
    const double value = parse_json(replace_all(text, ",", ".")).get<double>();
    return value == std::trunc(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  std::string sign;
  std::string digits;
  if (!RE2::FullMatch(replace_all(text, ",", "."), plain, &sign, &digits))
    throw BadValue(name, quote(text, 100) + " is not a number like 12 or 3.5.");
  constexpr std::size_t kMostDigits = 18;
  if (digits.size() > kMostDigits)
    throw BadValue(name,
                   quote(text, 100) + " has too many digits for a number. Make the parameter a string.");
  return parse_json(sign + digits);
}

Json value_in(const std::string& cell, const Parameters::Parameter& parameter, char delimiter) {
  if (find_invalid_utf8(cell))
    throw BadValue(parameter.name, R"(the text is not UTF-8. Save the file as "CSV UTF-8".)");
  const std::string text(trim_pasted(cell));
  if (text.empty()) return {};
  if (parameter.type == "string") return cell;
  if (parameter.type == "number" || parameter.type == "integer")
    return number_in(text, parameter.name, delimiter);
  if (parameter.type == "boolean") {
    const std::string word = to_lower(text);
    if (word == "true" || word == "yes" || word == "1") return true;
    if (word == "false" || word == "no" || word == "0") return false;
    throw BadValue(parameter.name, quote(text, 100) + " is neither true nor false.");
  }
  try {
    return parse_json(text);
  } catch (const Error& problem) {
    throw BadValue(parameter.name, "the cell must hold JSON. " + problem.message());
  }
}

Json input_in(const CsvRecord& record, std::int64_t number, const CsvHeader& header,
              const TaskDefinition& task) {
  const std::string place = fmt::format("Row {} (line {} of the file)", number, record.line);
  const Cells& headings = header.record.cells;
  const auto column_of = [&](const std::string& name) {
    const auto found =
        std::ranges::find_if(header.columns, [&](const auto& column) { return column.second->name == name; });
    return found == header.columns.end() ? name : headings[found->first];
  };
  if (record.cells == headings)
    throw invalid_request(place + " repeats the header. Remove it. No row has run.");
  for (std::size_t at = headings.size(); at < record.cells.size(); ++at) {
    if (!trim_pasted(record.cells[at]).empty())
      throw invalid_request(
          fmt::format("{}, column {}: the header has only {} columns. Put a cell that holds {} in quotes. No "
                      "row has run.",
                      place, at + 1, headings.size(), quote(std::string(1, header.delimiter))));
  }
  Json input = Json::object();
  for (const auto& column : header.columns) {
    try {
      Json value = column.first < record.cells.size()
                       ? value_in(record.cells[column.first], *column.second, header.delimiter)
                       : Json();
      if (!value.is_null()) input[column.second->name] = std::move(value);
    } catch (const BadValue& bad) {
      throw invalid_request(
          fmt::format("{}, column {}: {} No row has run.", place, quote(headings[column.first]), bad.what()));
    }
  }
  return checked_row(task, std::move(input), number, place, column_of);
}

void refuse_totals(const CsvRecord& last) {
  static const RE2 label(R"((?i)(grand |sub)?(totals?|sum):?)");
  const auto first =
      std::ranges::find_if(last.cells, [](const std::string& cell) { return !trim_pasted(cell).empty(); });
  if (first != last.cells.end() && RE2::FullMatch(std::string(trim_pasted(*first)), label))
    throw invalid_request(fmt::format(
        "Line {} of the file begins with {}, so it may be a sum and no row. Remove it, or move it "
        "up if it is a row. No row has run.",
        last.line, quote(*first)));
}

}  // namespace

std::vector<std::string> read_csv_rows(const TextSource& source, const TaskDefinition& task,
                                       const InputSink& sink) {
  std::string text;
  for (std::string more = source(); !more.empty(); more = source()) {
    text += more;
    if (text.size() >= kHeaderSearchBytes) break;
  }
  if (text.starts_with("PK\x03\x04") || text.starts_with("\xD0\xCF\x11\xE0"))
    throw invalid_request(R"(This is a workbook, and not CSV. Save its sheet as "CSV UTF-8".)");
  const CsvHeader header = find_header(text, task.parameters());
  CsvParser parser(header.delimiter, true);
  CsvRecord last;
  std::int64_t count = 0;
  for (;; text = source()) {
    for (CsvRecord& record : parser.feed(text)) {
      if (record.line <= header.record.line) continue;
      sink(input_in(record, ++count, header, task));
      last = std::move(record);
    }
    if (text.empty()) break;
  }
  if (count > 1) refuse_totals(last);
  std::vector<std::string> ignored;
  for (std::size_t at = 0; at < header.record.cells.size(); ++at) {
    if (!header.columns.contains(at) && !header.record.cells[at].empty())
      ignored.push_back(clip(header.record.cells[at], 100));
  }
  return ignored;
}

std::string csv_line(const std::vector<Json>& cells) {
  std::vector<std::string> written;
  for (const Json& cell : cells) {
    std::string text = value_as_text(cell);
    const std::string_view begins = trim_pasted(text).substr(0, 1);
    const bool is_formula =
        begins.find_first_of("=+-@") == 0 || text.starts_with('\t') || text.starts_with('\r');
    if (is_formula && !cell.is_number()) text.insert(0, "'");
    written.push_back(cell.is_null() || cell.is_number() ? text
                                                         : '"' + replace_all(text, "\"", "\"\"") + '"');
  }
  return fmt::format("{}\r\n", fmt::join(written, ","));
}

}  // namespace glovebox::gateway

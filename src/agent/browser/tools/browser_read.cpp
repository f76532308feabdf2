#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/this_coro.hpp>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/net/socket.hpp"
#include "glovebox/protocol/workspace.hpp"

#ifndef GLOVEBOX_SPECS_ONLY
#include "agent/browser/toolbox/rows.hpp"
#endif

namespace glovebox::agent::browser_read {

inline ToolSpec spec() {
  return {
      .name = "browser_read",
      .description =
          "Read the page or a target as Markdown, or a workspace PDF. Lines that start with > are the page's "
          "own.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "target": {"type": "string"},
          "within": {"type": "string"},
          "format": {"type": "string", "enum": ["markdown", "rows"], "description": "rows: a whole table, grid or list"},
          "path": {"type": "string"},
          "cursor": {"type": "string"}
        }
      })"),
      .position = 3,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      .replay = {.mode = Replay::kSkipped, .reads_answer = true},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr std::int64_t kMaxReadOffset = 4'000'000;
constexpr std::size_t kMaxRowBytes = 4000;
constexpr std::size_t kCursorCharacters = 100;
constexpr auto kPdfTextLimit = std::chrono::seconds(20);
// A program of its own, so that a PDF parser neither stays in the agent's memory nor can crash it.
constexpr const char* kPdfToText = "/usr/bin/pdftotext";

std::string_view skip_characters(std::string_view text, std::size_t count) {
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    if ((text[at] & 0xC0) != 0x80 && count-- == 0) break;
  }
  return text.substr(at);
}

// The text from `offset` on, each line marked as the page's, and a cursor if there is more.
std::string quoted_page(std::string_view text, std::size_t offset, std::size_t budget) {
  text = skip_characters(text, offset);
  budget -= kCursorCharacters;
  std::string page;
  while (!text.empty() && budget > 3) {
    std::string_view line = text.substr(0, text.find('\n'));
    const bool fits = count_characters(line) + 3 <= budget;
    if (!fits && count_characters(line) < kResultBudget / 4 && !page.empty()) break;
    if (!fits) line.remove_suffix(skip_characters(line, budget - 3).size());
    page += line.empty() ? ">\n" : fmt::format("> {}\n", line);
    const std::string_view taken = text.substr(0, line.size() + (fits ? 1 : 0));
    budget -= count_characters(line) + 3;
    offset += count_characters(taken);
    text.remove_prefix(taken.size());
  }
  if (!text.empty()) page += fmt::format("(more: browser_read with cursor=\"{}\")", offset);
  return page.empty() ? "(no text)" : page;
}

Task<std::string> pdf_text(Toolbox& box, std::string path, std::size_t limit, std::stop_token stop) {
  const ScratchFolder folder(box.scratch_dir());
  const std::filesystem::path local = folder.path() / "read.pdf";
  co_await box.workspace().fetch(workspace_path(path), local);

  const Executor executor = co_await boost::asio::this_coro::executor;
  auto ends = net::socket_pair(executor);
  const net::Socket output = ends.first;
  const net::ProcessOptions options{.program = kPdfToText,
                                    .arguments = {"-layout", "-enc", "UTF-8", local.string(), "-"},
                                    .descriptors = {-1, ends.second.get(), -1}};
  const net::Process converter(executor, options);
  ends.second = Descriptor();
  const std::stop_callback on_stop(stop, [&converter] { converter.kill(); });
  const Deadline deadline = after(kPdfTextLimit);
  std::string text;
  for (std::size_t characters = 0; characters <= limit;) {
    const std::string more = co_await output.read(deadline);
    if (more.empty()) {
      const std::string ending = co_await converter.wait();
      if (stop.stop_requested()) throw stopped_error();
      if (ending.ends_with("status 0")) break;
      throw invalid_request(quote(path) +
                            " cannot be read as a PDF. It is another kind of file, damaged, or locked.");
    }
    text += more;
    characters += count_characters(more);
  }
  std::ranges::replace_if(text, [](char byte) { return byte == '\f' || byte == '\r' || byte == '\v'; }, '\n');
  co_return std::string(trim(text));
}

std::string as_table_line(const Row& row) {
  std::string line = "> |";
  for (const std::string& cell : row) {
    line += ' ';
    for (const char byte : cell) {
      if (byte == '|') line += '\\';
      line += byte == '\n' ? "<br>" : std::string(1, byte);
    }
    line += " |";
  }
  return line;
}

// As many rows as fit in a result, and at least one. Each result starts with the header.
Task<mcp::ToolResult> rows_result(Toolbox& box, const Fields& fields, std::stop_token stop) {
  if (fields.find("path") != nullptr)
    throw fields.error("format", R"("rows" is for a page. Leave it out to read a PDF.)");
  box.require_current_extension(R"("format": "rows")");
  Json request = {{"limit", kResultBudget}, {"after", fields.string("cursor").value_or("")}};
  const FrameId frame = co_await box.frame_for(fields, request, stop);
  const Rows read = co_await read_rows(box, frame, std::move(request), stop);

  std::string text = fmt::format("URL: {}\n", clip(box.page().activity().url, 500));
  Json rows = Json::array();
  const auto add = [&](const Row& row) {
    const std::string line = as_table_line(row);
    text += clip(line, kMaxRowBytes) + "\n";
    if (line.size() > kMaxRowBytes) text += "(that row is cut: the format markdown gives it all)\n";
    rows.push_back(row);
  };
  if (read.header) add(*read.header);
  if (!read.header) text += "(no header was found for these rows)\n";
  const std::string remarks = box.script().take_remarks();
  std::size_t used = count_characters(text + remarks) + kCursorCharacters;
  std::string cursor = read.next_cursor;
  for (std::size_t at = 0; at < read.body.size(); ++at) {
    used += count_characters(as_table_line(read.body[at].cells)) + 1;
    if (used > kResultBudget && at > 0) {
      cursor = read.body[at - 1].cursor;
      break;
    }
    add(read.body[at].cells);
  }
  text += remarks;
  Json structured = {
      {"rows", std::move(rows)}, {"has_header", read.header.has_value()}, {"next_cursor", nullptr}};
  if (!remarks.empty()) structured["notes"] = box.script().passwords().apply(std::string(trim(remarks)));
  if (!cursor.empty()) {
    text += fmt::format(R"((more: browser_read with the same arguments and cursor="{}"))", cursor);
    structured["next_cursor"] = cursor;
  }
  mcp::ToolResult result = mcp::ToolResult::success(std::string(trim(text)));
  result.structured = std::move(structured);
  co_return result;
}

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const auto format = fields.choice("format", {"markdown", "rows"});
  if (format == "rows") co_return co_await rows_result(box, fields, stop);
  const auto start = parse_count(fields.string("cursor").value_or("0"));
  if (!start || *start > kMaxReadOffset) {
    throw fields.error("cursor", "is not one that browser_read gave. Leave it out to start again.");
  }
  const auto offset = static_cast<std::size_t>(*start);
  std::string header;
  std::string text;
  if (fields.find("path") != nullptr) {
    if (fields.find("target") != nullptr)
      throw fields.error("path", R"(and "target" cannot go together. Give one.)");
    const std::string path = fields.required_string("path");
    header = fmt::format("PDF: {}\n", quote(path));
    text = co_await pdf_text(box, path, offset + kResultBudget, stop);
  } else {
    Json request = Json::object();
    const FrameId frame = co_await box.frame_for(fields, request, stop);
    text = co_await box.script().markdown(frame, std::move(request), offset + kResultBudget, stop);
    header = fmt::format("URL: {}\n", clip(box.page().activity().url, 500)) + box.script().take_remarks();
  }
  // The text is masked before it is cut, or a cursor could start in the middle of a secret.
  const std::string page =
      quoted_page(box.guard().mask().in_text(text), offset, kResultBudget - count_characters(header));
  co_return mcp::ToolResult::success(header + std::string(trim(page)));
}
#endif

}  // namespace glovebox::agent::browser_read

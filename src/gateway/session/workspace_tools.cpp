#include "workspace_tools.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxReadBytes = std::size_t{128} * 1024;

std::optional<std::string> read_encoding(const Fields& fields) {
  return fields.choice("encoding", {"utf-8", "base64"});
}

mcp::ToolResult file_result(FilePart part, std::int64_t offset, const std::optional<std::string>& asked) {
  const auto is_cut = [&] { return offset + std::ssize(part.bytes) < part.file_size; };
  auto broken = find_invalid_utf8(part.bytes);
  if (asked != "base64" && broken && is_cut() && *broken + 4 > part.bytes.size()) {
    part.bytes.resize(*broken);
    broken.reset();
  }
  if (broken && asked == "utf-8") {
    throw invalid_request(fmt::format(R"(The byte at offset {} is not UTF-8. Use "encoding": "base64".)",
                                      offset + static_cast<std::int64_t>(*broken)));
  }
  const bool is_base64 = broken || asked == "base64";
  const std::string content = is_base64 ? to_base64(part.bytes) : part.bytes;
  const std::int64_t end = offset + std::ssize(part.bytes);
  std::string text = content.empty() ? "(no bytes)" : content;
  if (is_base64 && !asked) text.insert(0, "(not text, so in base64)\n");
  if (is_cut()) text += fmt::format("\n(more: read_file with offset={}, of {} bytes)", end, part.file_size);
  mcp::ToolResult result = mcp::ToolResult::success(text);
  result.structured = {{"content", content},
                       {"encoding", is_base64 ? "base64" : "utf-8"},
                       {"truncated", is_cut()},
                       {"size", part.file_size},
                       {"next_offset", is_cut() ? Json(end) : Json()}};
  return result;
}

Task<mcp::ToolResult> read_workspace_file(const WorkspaceAccess& access, const Fields& fields,
                                          std::stop_token stop) {
  const std::string path = fields.required_string("path");
  const auto encoding = read_encoding(fields);
  const int offset = fields.integer("offset", 0, std::numeric_limits<int>::max()).value_or(0);
  co_await access.shell.sync(std::move(stop));
  FilePart part = co_await access.workspaces.read(access.session->session().key, path, offset, kMaxReadBytes);
  if (offset > part.file_size)
    throw fields.error("offset", fmt::format("is past the file's end, at {} bytes.", part.file_size));
  co_return file_result(std::move(part), offset, encoding);
}

std::string bytes_to_write(const Fields& fields) {
  std::optional<std::string> content = fields.string("content");
  if (!content) throw fields.error("content", R"(is required. For an empty file, give "".)");
  if (read_encoding(fields) != "base64") return *content;
  std::erase_if(*content, [](char byte) { return byte == '\n' || byte == '\r' || byte == ' '; });
  std::string bytes = from_base64(*content);
  content->resize((content->size() + 3) / 4 * 4, '=');
  if (to_base64(bytes) != *content) throw fields.error("content", "is not base64. Nothing was written.");
  return bytes;
}

Task<mcp::ToolResult> write_workspace_file(const WorkspaceAccess& access, const Fields& fields,
                                           std::stop_token stop) {
  const std::string path = workspace_path(fields.required_string("path"));
  std::string bytes = bytes_to_write(fields);
  co_await access.shell.sync(stop);
  const WorkspaceEntry file =
      co_await access.workspaces.write(access.session->session().key, path, std::move(bytes));
  access.session->note_saved_file(file.path);
  co_await access.shell.sync(stop);  // a running server may be watching it
  mcp::ToolResult result = mcp::ToolResult::success(
      fmt::format("Wrote {} bytes to {}.", file.size, quote(file.path, kMaxPathBytes)));
  result.structured = describe_file(file);
  co_return result;
}

}  // namespace

const std::map<std::string, WorkspaceTool*>& workspace_tools() {
  static const std::map<std::string, WorkspaceTool*> tools = {{"run_command", run_command},
                                                              {"run_script", run_script},
                                                              {"read_file", read_workspace_file},
                                                              {"write_file", write_workspace_file}};
  return tools;
}

Task<mcp::ToolResult> run_workspace_tool(const WorkspaceAccess& access, std::string name, Json arguments,
                                         std::stop_token stop) {
  try {
    if (arguments.is_null()) arguments = Json::object();
    WorkspaceTool* tool = workspace_tools().at(name);
    const Fields fields(arguments, find_tool(name)->argument_names());
    co_return co_await tool(access, fields, stop);
  } catch (const Error& problem) {
    co_return mcp::ToolResult::failure(problem.message());
  }
}

}  // namespace glovebox::gateway

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/this_coro.hpp>

#include "agent/browser/tools/toolbox.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/net/socket.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxFilesAtOnce = 20;
constexpr std::size_t kMaxUploadsKept = 20;
constexpr auto kPdfTextLimit = std::chrono::seconds(20);
// A program of its own, so that a PDF parser neither stays in the agent's memory nor can crash it.
constexpr const char* kPdfToText = "/usr/bin/pdftotext";

void remove_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace

std::filesystem::path Toolbox::scratch_folder() {
  std::filesystem::path folder = surroundings_.scratch_dir / new_id("files");
  std::filesystem::create_directories(folder);
  return folder;
}

Toolbox::Result Toolbox::upload(const Fields& fields, std::stop_token stop) {
  const std::string target = fields.required_string("target");
  const std::vector<std::string> paths = fields.strings("paths").value_or(std::vector<std::string>());
  if (paths.empty() || paths.size() > kMaxFilesAtOnce) {
    throw fields.error("paths", fmt::format("must list 1 to {} files in the workspace.", kMaxFilesAtOnce));
  }
  // The page reads a file only when it sends it, which may be many actions later.
  uploads_.push_back(scratch_folder());
  if (uploads_.size() > kMaxUploadsKept) {
    remove_folder(uploads_.front());
    uploads_.pop_front();
  }
  Json files = Json::array();
  for (const std::string& typed : paths) {
    const std::string path = workspace_path(typed);
    const std::filesystem::path local =
        uploads_.back() / std::to_string(files.size()) / std::filesystem::path(path).filename();
    std::filesystem::create_directories(local.parent_path());
    co_await surroundings_.files().fetch(path, local);
    files.push_back(local.string());
  }
  Json action = {{"kind", "upload"}, {"use", "upload"}, {"target", target}, {"files", std::move(files)}};
  co_return co_await act(std::move(action), stop);
}

Toolbox::Result Toolbox::pdf(const Fields& fields, std::stop_token stop) {
  const auto typed = fields.string("path");
  const std::string wanted = workspace_path(typed.value_or("page.pdf"));
  co_await reporter_.require_page(stop);
  const std::filesystem::path folder = scratch_folder();
  const OnExit clean([&folder] { remove_folder(folder); });
  const std::filesystem::path local = folder / "page.pdf";
  co_await approve(Confirm::kAll, "Save the page as " + quote(wanted));
  const std::string note = co_await cover_secrets(true, stop);
  co_await page_.print_to_pdf(local, stop);
  const std::string path = co_await surroundings_.files().store(wanted, local, !typed);
  co_return mcp::ToolResult::success(fmt::format("Saved the page as {} ({} bytes).{}", quote(path, 300),
                                                 std::filesystem::file_size(local), note));
}

Task<std::string> Toolbox::pdf_text(std::string path, std::size_t limit, std::stop_token stop) {
  const std::filesystem::path folder = scratch_folder();
  const OnExit clean([&folder] { remove_folder(folder); });
  const std::filesystem::path local = folder / "read.pdf";
  co_await surroundings_.files().fetch(workspace_path(path), local);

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

}  // namespace glovebox::agent

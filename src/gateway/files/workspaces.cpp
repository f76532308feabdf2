#include "glovebox/gateway/files/workspaces.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "glovebox/common/ids.hpp"
#include "glovebox/common/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

namespace {

constexpr std::size_t kMaxPathBytes = 1024;
constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;
constexpr std::string_view kIncoming = "incoming";

// Off the loop's thread. The cause goes to the log only, as it names the gateway's own paths.
Task<> on_disk(std::function<void()> work) {
  try {
    co_await run_blocking(std::move(work));
  } catch (const std::exception& problem) {
    spdlog::error("a workspace file failed: {}", problem.what());
    throw Error("storage_failed",
                "The gateway could not read or write the file. Try again; if it lasts, check its disk.");
  }
}

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

std::string read_block(const Descriptor& file) {
  std::string block(kMebibyte / 4, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()));
  if (count < 0) throw errno_error("Cannot read a blob");
  block.resize(static_cast<std::size_t>(count));
  return block;
}

}  // namespace

std::string workspace_path(std::string_view given) {
  const auto refusal = [given](std::string_view rule) {
    return invalid_request(fmt::format("The path {} is refused: {}.", quote(given), rule));
  };
  constexpr std::string_view kRoot = "/workspace/";
  const std::string_view path = given.starts_with(kRoot) ? given.substr(kRoot.size()) : given;
  if (path.size() > kMaxPathBytes) throw refusal("keep it to 1024 bytes");
  if (find_invalid_utf8(path) ||
      std::ranges::any_of(path, [](unsigned char byte) { return byte < 0x20 || byte == '\\'; })) {
    throw refusal("write it in UTF-8, with no control character or backslash");
  }
  std::vector<std::string_view> names = split(path, '/');
  std::erase(names, ".");
  const auto is_bad = [](std::string_view name) { return name.empty() || name == ".."; };
  if (names.empty() || std::ranges::any_of(names, is_bad)) {
    throw refusal("it must name a file inside the workspace, like reports/may.pdf, with no \"..\"");
  }
  return fmt::format("{}", fmt::join(names, "/"));
}

Json to_json(const FileRecord& file) {
  return {{"path", file.path},
          {"size", file.size},
          {"sha256", file.sha256},
          {"modified_at", to_rfc3339(file.modified_ms)}};
}

Workspaces::Workspaces(Database& database, fs::path folder, const LimitsConfig& limits)
    : index_(database), folder_(std::move(folder)), limits_(limits) {
  fs::remove_all(folder_ / kIncoming);
  fs::create_directories(folder_ / kIncoming);
  fs::permissions(folder_, fs::perms::owner_all);
}

Task<FileRecord> Workspaces::receive(net::HttpExchange& exchange, SessionKey session, std::string path,
                                     bool keep_existing) {
  FileRecord record{.path = workspace_path(path), .blob = new_id("blob")};
  fs::path unclaimed = folder_ / kIncoming / record.blob;
  const OnExit clean_up([&unclaimed] { remove_quietly(unclaimed); });

  Descriptor file;
  Sha256 hash;
  std::string part;
  const std::function<void()> append = [&] {
    if (file.get() < 0) file = open_file(unclaimed, O_WRONLY | O_CREAT | O_EXCL);
    hash.add(part);
    write_all(file, part);
  };
  do {
    part = co_await exchange.read_body_part(limits_.file_mb * kMebibyte);
    co_await on_disk(append);
    record.size += std::ssize(part);
  } while (!part.empty());

  const std::function<void()> move_into_place = [&] {
    fs::create_directories(folder_of(session));
    fs::rename(unclaimed, folder_of(session) / record.blob);
    unclaimed = folder_of(session) / record.blob;
  };
  co_await on_disk(move_into_place);
  record.sha256 = to_hex(hash.finish());
  record.modified_ms = now_ms();
  const auto quota = static_cast<std::int64_t>(limits_.workspace_mb * kMebibyte);
  FilePlacement placement = co_await index_.put(session, record, keep_existing, quota);
  unclaimed = placement.replaced_blob.empty() ? fs::path() : folder_of(session) / placement.replaced_blob;
  co_return std::move(placement.file);
}

Task<> Workspaces::send(net::HttpExchange& exchange, SessionKey session, std::string path) {
  const auto record = co_await index_.find(session, workspace_path(path));
  if (!record)
    throw Error("not_found", fmt::format("The workspace has no file {}. Put it there first.", quote(path)));
  // Opened before any wait, so that a write which replaces the file cannot remove these bytes first.
  const Descriptor file(::open((folder_of(session) / record->blob).c_str(), O_RDONLY | O_CLOEXEC));
  std::string block;
  const std::function<void()> read_next = [&] { block = read_block(file); };
  co_await on_disk(read_next);

  net::Headers headers;
  headers.add("Content-Type", "application/octet-stream");
  headers.add("Content-Length", std::to_string(record->size));
  headers.add("Content-Disposition",
              "attachment; filename*=UTF-8''" + percent_encode(fs::path(record->path).filename().string()));
  co_await exchange.begin_stream(200, std::move(headers));
  while (!block.empty()) {
    co_await exchange.write_stream(block);
    co_await on_disk(read_next);
  }
  co_await exchange.end_stream();
}

Task<std::vector<FileRecord>> Workspaces::list(SessionKey session, std::string after_path, int limit) {
  return index_.list(session, std::move(after_path), limit);
}

Task<> Workspaces::erase(SessionKey session) {
  return on_disk([folder = folder_of(session)] { fs::remove_all(folder); });
}

fs::path Workspaces::folder_of(SessionKey session) const {
  return folder_ / std::to_string(session);
}

}  // namespace glovebox::gateway

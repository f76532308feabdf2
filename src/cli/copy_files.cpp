#include <fcntl.h>
#include <fmt/format.h>

#include "commands.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/workspace.hpp"
#include "terminal.hpp"

namespace glovebox::cli {
namespace fs = std::filesystem;

namespace {

struct Remote {
  std::string session_id;  // empty for the working session
  std::string path;        // empty for the whole workspace
  bool is_folder = false;
};

// ":PATH" or "ses_…:PATH".
std::optional<Remote> parse_remote(const std::string& word) {
  const auto colon = word.find(':');
  if (colon == std::string::npos || (colon > 0 && !word.starts_with("ses_"))) return std::nullopt;
  std::string path = word.substr(colon + 1);
  const bool is_folder = path.ends_with('/');
  while (path.ends_with('/')) path.pop_back();
  const bool is_root = path.empty() || path == "." || path == "/workspace";
  return Remote{word.substr(0, colon), is_root ? "" : workspace_path(path), is_folder || is_root};
}

std::string file_route(const std::string& session_id, const std::string& path) {
  return session_path(session_id) + "/files/" + replace_all(percent_encode(path), "%2F", "/");
}

class Meter {
 public:
  Meter(std::string name, std::int64_t total) : name_(std::move(name)), total_(total) {}
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() { show_progress(""); }

  void add(std::size_t bytes) {
    done_ += static_cast<std::int64_t>(bytes);
    const std::int64_t percent = done_ * 100 / std::max<std::int64_t>(total_, 1);
    if (std::exchange(shown_, percent) != percent)
      show_progress(fmt::format("{:3}% of {} bytes  {}", percent, total_, name_));
  }
  [[nodiscard]] std::int64_t done() const { return done_; }

 private:
  std::string name_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  std::int64_t shown_ = -1;
};

Task<std::int64_t> upload(Client& client, std::string session_id, fs::path local, std::string path) {
  const Descriptor file = open_file(local, O_RDONLY);
  net::HttpCall call = client.prepare("PUT", file_route(session_id, workspace_path(path)));
  call.streamed_bytes = static_cast<std::int64_t>(fs::file_size(local));
  Meter meter(path, call.streamed_bytes);
  call.read_body = [&](std::size_t most) {
    std::string bytes = read_some(file, most);
    meter.add(bytes.size());
    return bytes;
  };
  const auto response = co_await client.send(std::move(call));
  const Json stored = co_await read_json(*response);
  co_return integer_member(stored, "size");
}

using Pairs = std::vector<std::pair<fs::path, std::string>>;  // each file here, and there

Pairs plan_upload(const fs::path& source, const Remote& remote) {
  if (!fs::exists(source)) throw invalid_request(quote(source.string()) + " does not exist.");
  const fs::path there =
      remote.is_folder ? remote.path / fs::weakly_canonical(source).filename() : fs::path(remote.path);
  if (!fs::is_directory(source)) return {{source, there.string()}};
  Pairs pairs;
  for (const auto& entry : fs::recursive_directory_iterator(source)) {
    if (fs::is_regular_file(entry.symlink_status())) {
      pairs.emplace_back(entry.path(), (there / entry.path().lexically_relative(source)).string());
    } else if (!fs::is_directory(entry.symlink_status())) {
      remark("Left out " + quote(entry.path().string()) + ", which is no plain file.");
    }
  }
  return pairs;
}

Pairs plan_download(const Remote& remote, const Json& files, fs::path target) {
  if (fs::is_directory(target) || !target.has_filename()) target /= fs::path(remote.path).filename();
  const std::string prefix = remote.path.empty() ? "" : remote.path + "/";
  Pairs pairs;
  for (const Json& file : files) {
    const std::string path = workspace_path(string_member(file, "path"));
    if (path.starts_with(prefix)) pairs.emplace_back(target / path.substr(prefix.size()), path);
  }
  if (pairs.empty() && !remote.path.empty()) pairs.emplace_back(target, remote.path);
  return pairs;
}

}  // namespace

// The file has another name until it is whole, so that a failure leaves the old file.
Task<std::int64_t> download(Client& client, std::string session_id, std::string path, fs::path local) {
  const auto response = co_await client.send(client.prepare("GET", file_route(session_id, path)));
  const bool is_device = fs::exists(local) && !fs::is_regular_file(fs::symlink_status(local));
  if (local.has_parent_path()) fs::create_directories(local.parent_path());
  const fs::path draft = local.parent_path() / ("." + new_id("glovebox"));
  const OnExit clean([&draft] { ::unlink(draft.c_str()); });
  const Descriptor file = open_file(is_device ? local : draft, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  Meter meter(path, parse_count(response->head().headers.get("Content-Length")).value_or(0));
  for (std::string bytes = "-"; !bytes.empty();) {
    bytes = co_await response->read();
    write_all(file, bytes);
    meter.add(bytes.size());
  }
  if (!is_device) fs::rename(draft, local);
  co_return meter.done();
}

Task<int> copy_files(Client& client, const Options& options) {
  const auto source = parse_remote(options.words.at(0));
  const auto target = parse_remote(options.words.at(1));
  if (source.has_value() == target.has_value())
    throw invalid_request(
        "Start one of the two paths with a colon, for the workspace: glovebox cp data.csv :data.csv");
  const Remote remote = source.value_or(target.value_or(Remote()));
  Pairs pairs = source ? Pairs() : plan_upload(options.words[0], remote);
  std::string session_id = remote.session_id;
  if (session_id.empty()) session_id = co_await working_session(client, options);
  if (source) {
    const Json files = co_await client.get_all(session_path(session_id) + "/files");
    pairs = plan_download(remote, member(files, "items"), options.words[1]);
  }
  std::int64_t bytes = 0;
  for (const auto& pair : pairs) {
    if (source) {
      bytes += co_await download(client, session_id, pair.second, pair.first);
    } else {
      bytes += co_await upload(client, session_id, pair.first, pair.second);
    }
  }
  remark(fmt::format("Copied {} file{}, {} bytes.", pairs.size(), pairs.size() == 1 ? "" : "s", bytes));
  co_return 0;
}

}  // namespace glovebox::cli

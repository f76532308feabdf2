#include "docker_engine.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::int64_t kNewestKnownMinor = 56;
constexpr std::size_t kMaxAnswerBytes = std::size_t{16} * 1024 * 1024;

}  // namespace

Json DockerAnswer::expect(std::string_view action) const {
  Json parsed = try_parse_json(body);
  if (status >= 400) {
    throw Error(ErrorCode::kIoError, fmt::format("Docker could not {}: {} {}", action, status,
                                                 quote(string_member(parsed, "message"), 600)));
  }
  return parsed;
}

Task<> DockerEngine::connect() {
  net::HttpCall ping{.url = "http://docker/_ping", .idle_limit = seconds(10)};
  net::Headers headers;
  co_await exchange(std::move(ping), &headers);
  const std::string version = headers.get("Api-Version");
  const auto minor = parse_count(version.substr(version.find('.') + 1));
  if (!minor)
    throw Error(ErrorCode::kIoError,
                socket_.string() + " is not a Docker engine. Check [sandbox] docker_socket.");
  // Its service takes a system call filter only as a file on its host, and sandboxes do not run without one.
  if (headers.find("Libpod-Api-Version"))
    throw Error(
        ErrorCode::kIoError,
        socket_.string() +
            R"( is Podman's, which cannot start sandboxes. Use Docker Engine, or the backend "bubblewrap".)");
  minor_version_ = *minor;
  base_url_ = fmt::format("http://docker/v1.{}", std::min(*minor, kNewestKnownMinor));
}

Task<DockerAnswer> DockerEngine::call(std::string method, std::string path, std::string body) {
  net::HttpCall request{.method = std::move(method),
                        .url = base_url_ + path,
                        .body = std::move(body),
                        .idle_limit = seconds(30)};
  return exchange(std::move(request), nullptr);
}

Task<DockerAnswer> DockerEngine::wait_for(std::string path, std::stop_token stop) {
  net::HttpCall request{.method = "POST",
                        .url = base_url_ + path,
                        .idle_limit = std::chrono::years(1),
                        .stop = std::move(stop)};
  return exchange(std::move(request), nullptr);
}

Task<DockerAnswer> DockerEngine::exchange(net::HttpCall request, net::Headers* headers) {
  request.unix_socket = socket_;
  request.headers.add("Content-Type", "application/json");
  try {
    const auto response = co_await http_.send(std::move(request));
    if (headers != nullptr) *headers = response->head().headers;
    DockerAnswer answer{.status = response->head().status};
    answer.body = co_await response->read_all(kMaxAnswerBytes);
    co_return answer;
  } catch (const Error& cause) {
    throw Error(ErrorCode::kIoError,
                fmt::format("Docker does not answer at {} ({}). Start it, and let this user open its socket.",
                            socket_.string(), cause.what()));
  }
}

std::string decode_docker_frames(std::string_view bytes) {
  constexpr std::size_t kHeaderBytes = 8;
  std::string text;
  while (bytes.size() > kHeaderBytes) {
    std::size_t length = 0;
    for (const unsigned char byte : bytes.substr(4, 4)) length = length * 256 + byte;
    text += bytes.substr(kHeaderBytes, length);
    bytes.remove_prefix(std::min(bytes.size(), kHeaderBytes + length));
  }
  return text;
}

std::optional<EnginePath> engine_path_of(const std::filesystem::path& inside, const Json& mounts) {
  const std::string path = inside.string();
  std::optional<EnginePath> found;
  std::size_t longest = 0;
  for (const Json& mount : mounts) {
    const std::string destination = string_member(mount, "Destination");
    const std::string source = string_member(mount, "Source");
    if (source.empty() || destination.size() <= longest || !(path + "/").starts_with(destination + "/"))
      continue;
    longest = destination.size();
    found = EnginePath{source + path.substr(destination.size()), string_member(mount, "Name"),
                       inside.lexically_relative(destination)};
  }
  return found;
}

}  // namespace glovebox::gateway

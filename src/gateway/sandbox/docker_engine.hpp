#pragma once

#include <filesystem>
#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The engine's answer, with any status.
struct DockerAnswer {
  int status = 0;
  std::string body;

  // The body of a success. Otherwise throws the engine's message, after "Docker could not <action>".
  [[nodiscard]] Json expect(std::string_view action) const;
};

// The Engine API on its Unix socket. A call throws if no answer comes, but not for an answer's status.
class DockerEngine {
 public:
  DockerEngine(net::HttpClient& http, std::filesystem::path socket)
      : http_(http), socket_(std::move(socket)) {}

  // Agrees on an API version. Call it before the rest.
  Task<> connect();
  // Whether a mount may be a folder of a volume, as from Engine 26.
  [[nodiscard]] bool mounts_subpaths() const { return minor_version_ >= 45; }
  Task<DockerAnswer> call(std::string method, std::string path, std::string body = "");
  // A POST whose answer may take any time.
  Task<DockerAnswer> wait_for(std::string path, std::stop_token stop);

 private:
  Task<DockerAnswer> exchange(net::HttpCall request, net::Headers* headers);

  net::HttpClient& http_;
  std::filesystem::path socket_;
  std::string base_url_ = "http://docker";
  std::int64_t minor_version_ = 0;
};

// The text of a container's multiplexed output.
std::string decode_docker_frames(std::string_view bytes);

// A path of this container, as the engine knows it.
struct EnginePath {
  std::filesystem::path on_host;
  std::string volume;  // empty if it is in no named volume
  std::filesystem::path in_volume;
};

// `mounts` are the container's "Mounts".
std::optional<EnginePath> engine_path_of(const std::filesystem::path& inside, const Json& mounts);

}  // namespace glovebox::gateway

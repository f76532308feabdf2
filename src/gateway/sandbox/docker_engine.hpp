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
  Task<DockerAnswer> call(std::string method, std::string path, std::string body = "");
  // A POST whose answer may take any time.
  Task<DockerAnswer> wait_for(std::string path, std::stop_token stop);

 private:
  Task<DockerAnswer> exchange(net::HttpCall request, net::Headers* headers);

  net::HttpClient& http_;
  std::filesystem::path socket_;
  std::string base_url_ = "http://docker";
};

// The text of a container's multiplexed output.
std::string decode_docker_frames(std::string_view bytes);

// Where the engine's host has a path of this container, given the container's "Mounts".
std::optional<std::filesystem::path> host_path_of(const std::filesystem::path& inside, const Json& mounts);

}  // namespace glovebox::gateway

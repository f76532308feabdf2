#pragma once

#include <filesystem>
#include <string>

#include "glovebox/common/net/http_server.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/store/file_index.hpp"

namespace glovebox::gateway {

// A path as a caller or a sandbox gives it, made relative to /workspace. Throws invalid_request.
std::string workspace_path(std::string_view given);

// Every session's files. Their bytes are kept under generated names, so no given path ever reaches the disk.
class Workspaces {
 public:
  Workspaces(Database& database, std::filesystem::path folder, const LimitsConfig& limits);

  // Streams the request's body into a file.
  Task<FileRecord> receive(net::HttpExchange& exchange, SessionKey session, std::string path,
                           bool keep_existing);
  // Answers with a file, as an attachment.
  Task<> send(net::HttpExchange& exchange, SessionKey session, std::string path);
  Task<std::vector<FileRecord>> list(SessionKey session, std::string after_path, int limit);
  Task<> erase(SessionKey session);
  [[nodiscard]] std::int64_t quota_bytes() const { return std::int64_t{limits_.workspace_mb} * 1024 * 1024; }

 private:
  [[nodiscard]] std::filesystem::path folder_of(SessionKey session) const;

  FileIndex index_;
  std::filesystem::path folder_;
  const LimitsConfig& limits_;
};

Json to_json(const FileRecord& file);

}  // namespace glovebox::gateway

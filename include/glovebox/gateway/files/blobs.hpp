#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "glovebox/gateway/store/file_index.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

inline constexpr std::string_view kBlobFolderName = "files";

// Bytes on the disk that no session has yet. They go with this object, unless they were claimed.
struct NewBlob {
  NewBlob() = default;
  NewBlob(const NewBlob&) = delete;
  NewBlob& operator=(const NewBlob&) = delete;
  ~NewBlob();

  std::filesystem::path file;
  std::string sha256;
  std::int64_t size = 0;
};

// The bytes of all files, named by session and SHA-256, so that no given path ever reaches the disk.
// Failures of the disk are storage_failed.
class Blobs {
 public:
  // Gives the next bytes, and none at the end.
  using Source = std::function<Task<std::string>()>;

  Blobs(std::filesystem::path folder, bool syncs);

  // While the result is held, by any process, no blob in that folder is removed. Blocks.
  static Descriptor hold_all(const std::filesystem::path& folder);
  static std::filesystem::path place_of(SessionKey session, const std::string& sha256);

  Task<> write(NewBlob& blob, Source source) const;
  Task<> claim(SessionKey session, NewBlob& blob) const;

  // Does not wait, so that the blob cannot be removed between a look-up and this. Throws not_found.
  [[nodiscard]] Descriptor open(SessionKey session, const std::string& sha256) const;
  static Task<std::string> read(const Descriptor& blob, std::int64_t offset, std::size_t most);
  static Task<> send(net::HttpExchange& exchange, Descriptor blob, net::Headers headers);

  // Of those that exist.
  Task<std::map<std::string, std::int64_t>> sizes(SessionKey session, BlobNames blobs) const;
  Task<BlobNames> list(SessionKey session) const;
  Task<std::set<SessionKey>> sessions() const;
  // These two give false, and remove nothing, while the blobs are held.
  Task<bool> remove(SessionKey session, BlobNames blobs) const;
  Task<bool> remove_all(SessionKey session) const;

 private:
  [[nodiscard]] std::filesystem::path folder_of(SessionKey session) const;
  Task<bool> unless_held(std::function<void()> removal) const;

  std::filesystem::path folder_;
  bool syncs_;
};

}  // namespace glovebox::gateway

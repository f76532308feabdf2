#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// Bytes that have arrived in full, and that no session has yet. Unless they are claimed, they are removed
// with this object.
class NewBlob {
 public:
  virtual ~NewBlob() = default;

  [[nodiscard]] virtual const std::string& sha256() const = 0;
  [[nodiscard]] virtual std::int64_t size() const = 0;
  // Makes them a blob of the session, in one step. Call it again only after a failure that may pass.
  virtual Task<> claim(SessionKey session) = 0;
};

// An open blob. It gives that blob's bytes or throws, and never gives others.
class BlobReader {
 public:
  virtual ~BlobReader() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  // Up to `most` bytes from the offset, and at most 256 KiB. None at the end.
  virtual Task<std::string> read(std::int64_t offset, std::size_t most) = 0;
};

// The bytes of all files, named by session and SHA-256, so that no caller's path ever names stored bytes.
// A blob is complete or absent, and never changes. A failure of the medium is storage_failed.
class BlobStore {
 public:
  // Gives the next bytes, and none at the end.
  using Source = std::function<Task<std::string>()>;

  virtual ~BlobStore() = default;

  // Holds only a bounded part of the bytes in memory. If the source throws, nothing is kept.
  virtual Task<std::unique_ptr<NewBlob>> receive(Source source) = 0;
  // Throws not_found, also for a name that is no SHA-256.
  virtual Task<std::unique_ptr<BlobReader>> open(SessionKey session, std::string sha256) = 0;

  // For many small blobs at once. add() gives their names, in order, and may keep some if it throws.
  virtual Task<std::vector<std::string>> add(SessionKey session, std::vector<std::string> blobs) = 0;
  // Their bytes, in order, and `most` in all. A blob that is absent or does not fit is given as empty.
  virtual Task<std::vector<std::string>> read(SessionKey session, std::vector<std::string> names,
                                              std::int64_t most) = 0;

  // The sizes of those of the blobs that exist.
  virtual Task<std::map<std::string, std::int64_t>> sizes(SessionKey session, BlobNames blobs) = 0;
  virtual Task<BlobNames> list(SessionKey session) = 0;
  // Every session that has a blob, and perhaps some that had one.
  virtual Task<std::set<SessionKey>> sessions() = 0;
  // While a backup holds the blobs, these two remove no more and return false. Try again later.
  virtual Task<bool> remove(SessionKey session, BlobNames blobs) = 0;
  virtual Task<bool> remove_all(SessionKey session) = 0;
};

}  // namespace glovebox::gateway

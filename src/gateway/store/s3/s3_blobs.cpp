#include "s3_blobs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kRequestsAtOnce = 8;
constexpr std::size_t kS3BlockBytes = std::size_t{256} * 1024;
// For more blobs than this, one listing of the session costs less than a request for each.
constexpr std::size_t kMostLookedUpSingly = 16;

std::string prefix_of(SessionKey session) {
  return fmt::format("files/{}/", session);
}

Error blob_is_gone() {
  return {ErrorCode::kNotFound, "The file's bytes are gone from S3. Write it again."};
}

class SpooledBlob final : public NewBlob {
 public:
  explicit SpooledBlob(const S3Bucket& bucket) : bucket_(bucket) {}

  Task<> fill(const std::filesystem::path& folder, BlobStore::Source source) {
    file_ = scratch_file(folder);
    Sha256 hash;
    std::string block;
    const std::function<void()> append = [&] {
      hash.add(block);
      write_all(file_, block);
    };
    do {
      block = co_await source();
      size_ += std::ssize(block);
      co_await run_blocking(append);
    } while (!block.empty());
    sha256_ = to_hex(hash.finish());
  }

  [[nodiscard]] const std::string& sha256() const override { return sha256_; }
  [[nodiscard]] std::int64_t size() const override { return size_; }

  Task<> claim(SessionKey session) override {
    return bucket_.put(prefix_of(session) + sha256_, sha256_, size_,
                       [this](std::int64_t offset, std::size_t most) {
                         ::lseek(file_.get(), offset, SEEK_SET);
                         return read_some(file_, most);
                       });
  }

 private:
  const S3Bucket& bucket_;
  Descriptor file_;
  std::string sha256_;
  std::int64_t size_ = 0;
};

// Reads on in one answer, and asks again only for another offset.
class ObjectReader final : public BlobReader {
 public:
  ObjectReader(const S3Bucket& bucket, std::string name, std::unique_ptr<net::HttpStream> answer)
      : bucket_(bucket),
        name_(std::move(name)),
        answer_(std::move(answer)),
        size_(parse_count(answer_->head().headers.get("Content-Length")).value_or(0)) {}

  [[nodiscard]] std::int64_t size() const override { return size_; }

  Task<std::string> read(std::int64_t offset, std::size_t most) override {
    if (offset >= size_) co_return "";
    if (offset != offset_) {
      auto answer = co_await bucket_.get(name_, offset);
      if (!answer) throw blob_is_gone();
      answer_ = std::move(answer);
      offset_ = offset;
      unread_.clear();
    }
    const std::size_t wanted = std::min({most, kS3BlockBytes, static_cast<std::size_t>(size_ - offset)});
    while (unread_.size() < wanted) {
      const std::string more = co_await read_from_s3(*answer_);
      if (more.empty()) throw Error(ErrorCode::kStorageFailed, "S3 cut the file short. Try again.");
      unread_ += more;
    }
    std::string bytes = unread_.substr(0, wanted);
    unread_.erase(0, wanted);
    offset_ += std::ssize(bytes);
    co_return bytes;
  }

 private:
  const S3Bucket& bucket_;
  std::string name_;
  std::unique_ptr<net::HttpStream> answer_;
  std::int64_t size_;
  std::int64_t offset_ = 0;
  std::string unread_;
};

class S3Blobs final : public BlobStore {
 public:
  S3Blobs(S3Bucket bucket, std::filesystem::path spool_folder)
      : bucket_(std::move(bucket)), spool_folder_(std::move(spool_folder)) {}

  Task<std::unique_ptr<NewBlob>> receive(Source source) override {
    auto blob = std::make_unique<SpooledBlob>(bucket_);
    co_await blob->fill(spool_folder_, std::move(source));
    co_return blob;
  }

  Task<std::unique_ptr<BlobReader>> open(SessionKey session, std::string sha256) override {
    auto reader = co_await find(session, std::move(sha256));
    if (!reader) throw blob_is_gone();
    co_return reader;
  }

  Task<std::vector<std::string>> add(SessionKey session, std::vector<std::string> blobs) override {
    std::vector<std::string> names(blobs.size());
    const IndexedTask put = [&](std::size_t at) {
      const std::string& bytes = blobs[at];
      names[at] = to_hex(sha256(bytes));
      return bucket_.put(prefix_of(session) + names[at], names[at], std::ssize(bytes),
                         [&bytes](std::int64_t offset, std::size_t most) {
                           return bytes.substr(static_cast<std::size_t>(offset), most);
                         });
    };
    co_await run_side_by_side(blobs.size(), kRequestsAtOnce, put);
    co_return names;
  }

  Task<std::vector<std::string>> read(SessionKey session, std::vector<std::string> names,
                                      std::int64_t most) override {
    std::vector<std::string> blobs;
    for (std::size_t first = 0; first < names.size(); first += kRequestsAtOnce) {
      std::vector<std::unique_ptr<BlobReader>> readers(std::min(kRequestsAtOnce, names.size() - first));
      const IndexedTask open_one = [&](std::size_t at) {
        return find_into(readers[at], session, names[first + at]);
      };
      co_await run_side_by_side(readers.size(), kRequestsAtOnce, open_one);
      for (const auto& reader : readers) {
        std::string bytes;
        while (reader && reader->size() <= most && std::ssize(bytes) < reader->size())
          bytes += co_await reader->read(std::ssize(bytes), kS3BlockBytes);
        most -= std::ssize(blobs.emplace_back(std::move(bytes)));
      }
    }
    co_return blobs;
  }

  Task<std::map<std::string, std::int64_t>> sizes(SessionKey session, BlobNames blobs) override {
    std::map<std::string, std::int64_t> found;
    if (blobs.size() > kMostLookedUpSingly) {
      found = co_await bucket_.list(prefix_of(session));
      std::erase_if(found, [&blobs](const auto& object) { return !blobs.contains(object.first); });
      co_return found;
    }
    for (const std::string& blob : blobs) {
      const auto reader = co_await find(session, blob);
      if (reader) found[blob] = reader->size();
    }
    co_return found;
  }

  Task<BlobNames> list(SessionKey session) override {
    const auto objects = co_await bucket_.list(prefix_of(session));
    BlobNames names;
    for (const auto& object : objects) names.insert(object.first);
    co_return names;
  }

  Task<std::set<SessionKey>> sessions() override {
    const auto folders = co_await bucket_.list("files/");
    std::set<SessionKey> found;
    for (const auto& folder : folders) {
      if (const auto session = parse_count(folder.first)) found.insert(*session);
    }
    co_return found;
  }

  Task<bool> remove(SessionKey session, BlobNames blobs) override {
    const IndexedTask remove_one = [&](std::size_t) {
      return bucket_.remove(prefix_of(session) + blobs.extract(blobs.begin()).value());
    };
    co_await run_side_by_side(blobs.size(), kRequestsAtOnce, remove_one);
    co_return true;
  }

  Task<bool> remove_all(SessionKey session) override {
    BlobNames blobs = co_await list(session);
    co_return co_await remove(session, std::move(blobs));
  }

 private:
  // Null if there is none.
  Task<std::unique_ptr<BlobReader>> find(SessionKey session, std::string sha256) {
    if (!is_sha256(sha256)) co_return nullptr;
    const std::string name = prefix_of(session) + sha256;
    auto answer = co_await bucket_.get(name, 0);
    if (!answer) co_return nullptr;
    co_return std::make_unique<ObjectReader>(bucket_, name, std::move(answer));
  }

  Task<> find_into(std::unique_ptr<BlobReader>& reader, SessionKey session, std::string sha256) {
    reader = co_await find(session, std::move(sha256));
  }

  S3Bucket bucket_;
  std::filesystem::path spool_folder_;
};

}  // namespace

std::unique_ptr<BlobStore> open_s3_blobs(S3Bucket bucket, std::filesystem::path spool_folder) {
  return std::make_unique<S3Blobs>(std::move(bucket), std::move(spool_folder));
}

}  // namespace glovebox::gateway

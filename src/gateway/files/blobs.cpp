#include "glovebox/gateway/files/blobs.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

namespace {

constexpr std::string_view kIncoming = "incoming";
constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;

// Off the loop's thread. The cause goes to the log only, as it names the gateway's own paths.
Task<> on_disk(std::function<void()> work) {
  try {
    co_await run_blocking(std::move(work));
  } catch (const std::exception& problem) {
    spdlog::error("a workspace file failed: {}", problem.what());
    throw Error(ErrorCode::kStorageFailed,
                "The gateway could not read or write the file. Try again; if it lasts, check its disk.");
  }
}

}  // namespace

NewBlob::~NewBlob() {
  if (!file.empty()) ::unlink(file.c_str());
}

Blobs::Blobs(fs::path folder, bool syncs) : folder_(std::move(folder)), syncs_(syncs) {
  fs::remove_all(folder_ / kIncoming);
  fs::create_directories(folder_ / kIncoming);
  fs::permissions(folder_, fs::perms::owner_all);
}

Descriptor Blobs::hold_all(const fs::path& folder) {
  Descriptor lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (::flock(lock.get(), LOCK_EX) != 0) throw errno_error("Cannot lock " + folder.string());
  return lock;
}

fs::path Blobs::place_of(SessionKey session, const std::string& sha256) {
  return fs::path(std::to_string(session)) / sha256;
}

Task<> Blobs::write(NewBlob& blob, Source source) const {
  blob.file = folder_ / kIncoming / new_id("blob");
  Descriptor file;
  Sha256 hash;
  std::string block;
  const std::function<void()> append = [&] {
    if (file.get() < 0) file = open_file(blob.file, O_WRONLY | O_CREAT | O_EXCL);
    hash.add(block);
    write_all(file, block);
  };
  for (bool more = true; more;) {
    const std::string part = co_await source();
    more = !part.empty();
    block += part;
    if (more && block.size() < kBlockBytes) continue;
    co_await on_disk(append);
    blob.size += std::ssize(std::exchange(block, {}));
  }
  blob.sha256 = to_hex(hash.finish());
}

Task<> Blobs::claim(SessionKey session, NewBlob& blob) const {
  return on_disk([this, folder = folder_of(session), &blob] {
    if (syncs_) sync_to_disk(blob.file);
    if (fs::create_directories(folder) && syncs_) sync_to_disk(folder_);
    fs::rename(blob.file, folder / blob.sha256);
    blob.file.clear();
    if (syncs_) sync_to_disk(folder);
  });
}

Descriptor Blobs::open(SessionKey session, const std::string& sha256) const {
  Descriptor blob(is_sha256(sha256) ? ::open((folder_of(session) / sha256).c_str(), O_RDONLY | O_CLOEXEC)
                                    : -1);
  if (blob.get() >= 0) return blob;
  if (is_sha256(sha256) && errno != ENOENT)
    throw Error(ErrorCode::kStorageFailed, errno_error("Cannot read it").what());
  throw Error(ErrorCode::kNotFound, "The file's bytes are gone from the gateway's disk. Write it again.");
}

Task<std::string> Blobs::read(const Descriptor& blob, std::int64_t offset, std::size_t most) {
  std::string bytes;
  const std::function<void()> work = [&] {
    ::lseek(blob.get(), offset, SEEK_SET);
    bytes = read_some(blob, most);
  };
  co_await on_disk(work);
  co_return bytes;
}

Task<> Blobs::send(net::HttpExchange& exchange, Descriptor blob, net::Headers headers) {
  const std::int64_t size = ::lseek(blob.get(), 0, SEEK_END);
  headers.add("Content-Type", "application/octet-stream");
  headers.add("Content-Length", std::to_string(size));
  co_await exchange.begin_stream(200, std::move(headers));
  for (std::int64_t sent = 0; sent < size;) {
    const std::string block = co_await read(blob, sent, static_cast<std::size_t>(size - sent));
    if (block.empty())
      throw Error(ErrorCode::kStorageFailed, "The file was cut short on the gateway's disk.");
    co_await exchange.write_stream(block);
    sent += std::ssize(block);
  }
  co_await exchange.end_stream();
}

Task<std::map<std::string, std::int64_t>> Blobs::sizes(SessionKey session, BlobNames blobs) const {
  std::map<std::string, std::int64_t> found;
  const std::function<void()> work = [&] {
    for (const std::string& blob : blobs) {
      std::error_code missing;
      const auto size = fs::file_size(folder_of(session) / blob, missing);
      if (!missing) found[blob] = static_cast<std::int64_t>(size);
    }
  };
  if (!blobs.empty()) co_await on_disk(work);
  co_return found;
}

Task<BlobNames> Blobs::list(SessionKey session) const {
  BlobNames names;
  const std::function<void()> work = [&] {
    std::error_code none_yet;
    for (const auto& blob : fs::directory_iterator(folder_of(session), none_yet))
      names.insert(blob.path().filename().string());
  };
  co_await on_disk(work);
  co_return names;
}

Task<std::set<SessionKey>> Blobs::sessions() const {
  std::set<SessionKey> found;
  const std::function<void()> work = [&] {
    for (const auto& folder : fs::directory_iterator(folder_)) {
      if (const auto session = parse_count(folder.path().filename().string())) found.insert(*session);
    }
  };
  co_await on_disk(work);
  co_return found;
}

Task<bool> Blobs::remove(SessionKey session, BlobNames blobs) const {
  return unless_held([folder = folder_of(session), blobs = std::move(blobs)] {
    for (const std::string& blob : blobs) fs::remove(folder / blob);
  });
}

Task<bool> Blobs::remove_all(SessionKey session) const {
  return unless_held([folder = folder_of(session)] { fs::remove_all(folder); });
}

Task<bool> Blobs::unless_held(std::function<void()> removal) const {
  bool is_held = false;
  const std::function<void()> work = [&] {
    const Descriptor lock = open_file(folder_, O_RDONLY | O_DIRECTORY);
    is_held = ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_held) removal();
  };
  co_await on_disk(work);
  co_return !is_held;
}

fs::path Blobs::folder_of(SessionKey session) const {
  return folder_ / std::to_string(session);
}

}  // namespace glovebox::gateway

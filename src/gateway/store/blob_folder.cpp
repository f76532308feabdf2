#include "blob_folder.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::gateway {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIncoming = "incoming";
constexpr auto kLongestUpload = std::chrono::hours(24);
constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
// By time, as a removal takes microseconds on one disk and milliseconds on another.
constexpr auto kRemovalTurn = std::chrono::milliseconds(10);

// Runs off the loop's thread. A failure's cause goes only to the log, as it names the gateway's paths.
Task<> on_disk(std::function<void()> work) {
  try {
    co_await run_blocking(std::move(work));
  } catch (const std::exception& problem) {
    spdlog::error("a workspace file failed: {}", problem.what());
    throw Error(ErrorCode::kStorageFailed,
                "The gateway could not read or write the file. Try again; if it lasts, check its disk.");
  }
}

// Work on many files, or that waits for the disk to sync. It takes turns, in order of arrival, on half of the
// pool's threads, so that it never keeps short work waiting.
class SlowLane {
 public:
  Task<> run(std::function<void()> work) const { return take_turn(queue_, std::move(work)); }

 private:
  static constexpr std::uint64_t kThreads = 4;

  struct Queue {
    std::uint64_t arrived = 0;
    std::uint64_t finished = 0;
    Signal moved;
  };

  static Task<> take_turn(std::shared_ptr<Queue> queue, std::function<void()> work) {
    const std::uint64_t place = queue->arrived++;
    while (place >= queue->finished + kThreads) co_await queue->moved.wait();
    const OnExit leave([queue] {
      ++queue->finished;
      queue->moved.notify();
    });
    co_await on_disk(std::move(work));
  }

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

// Empty if it is absent, or larger than `most`.
std::string read_small_blob(const Descriptor& folder, const std::string& name, std::int64_t most) {
  if (!is_sha256(name)) return "";
  const Descriptor file(::openat(folder.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || status.st_size > most) return "";
  std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
  return ::read(file.get(), bytes.data(), bytes.size()) == status.st_size ? bytes : "";
}

fs::path session_folder(const fs::path& root, SessionKey session) {
  return root / std::to_string(session);
}

class IncomingFile final : public NewBlob {
 public:
  IncomingFile(fs::path root, bool syncs, SlowLane slow)
      : root_(std::move(root)), syncs_(syncs), slow_(std::move(slow)) {}
  IncomingFile(const IncomingFile&) = delete;
  IncomingFile& operator=(const IncomingFile&) = delete;
  ~IncomingFile() override {
    if (!path_.empty()) ::unlink(path_.c_str());
  }

  Task<> fill(BlobStore::Source source) {
    Descriptor file;
    Sha256 hash;
    std::string block;
    const std::function<void()> append = [&] {
      if (file.get() < 0) file = open_file(path_, O_WRONLY | O_CREAT | O_EXCL);
      hash.add(block);
      write_all(file, block);
    };
    for (bool more = true; more;) {
      const std::string part = co_await source();
      more = !part.empty();
      block += part;
      if (more && block.size() < kBlockBytes) continue;
      co_await on_disk(append);
      size_ += std::ssize(std::exchange(block, {}));
    }
    sha256_ = to_hex(hash.finish());
  }

  [[nodiscard]] const std::string& sha256() const override { return sha256_; }
  [[nodiscard]] std::int64_t size() const override { return size_; }

  Task<> claim(SessionKey session) override {
    const std::function<void()> work = [this, folder = session_folder(root_, session)] {
      if (syncs_) sync_to_disk(path_);
      if (fs::create_directories(folder) && syncs_) sync_to_disk(root_);
      fs::rename(path_, folder / sha256_);
      path_.clear();
      if (syncs_) sync_to_disk(folder);
    };
    return syncs_ ? slow_.run(work) : on_disk(work);
  }

  // As the destructor does, but off the loop's thread: a large file takes a while to go.
  Task<> discard() {
    return slow_.run([this] { ::unlink(std::exchange(path_, {}).c_str()); });
  }

 private:
  fs::path root_;
  bool syncs_;
  SlowLane slow_;
  fs::path path_ = root_ / kIncoming / new_id("blob");  // empty once it is claimed
  std::string sha256_;
  std::int64_t size_ = 0;
};

class FileReader final : public BlobReader {
 public:
  explicit FileReader(Descriptor file) : file_(std::move(file)), size_(::lseek(file_.get(), 0, SEEK_END)) {}

  [[nodiscard]] std::int64_t size() const override { return size_; }

  Task<std::string> read(std::int64_t offset, std::size_t most) override {
    std::string bytes;
    const std::function<void()> work = [&] {
      ::lseek(file_.get(), offset, SEEK_SET);
      bytes = read_some(file_, most);
    };
    co_await on_disk(work);
    co_return bytes;
  }

 private:
  Descriptor file_;
  std::int64_t size_;
};

class BlobFolder final : public BlobStore {
 public:
  BlobFolder(fs::path root, bool syncs, bool is_shared) : root_(std::move(root)), syncs_(syncs) {
    fs::create_directories(root_ / kIncoming);
    // In a shared folder, a recent draft may be another replica's.
    const auto abandoned = fs::file_time_type::clock::now() - kLongestUpload;
    std::error_code gone;
    for (const auto& draft : fs::directory_iterator(root_ / kIncoming)) {
      if (!is_shared || draft.last_write_time(gone) < abandoned) fs::remove(draft, gone);
    }
    fs::permissions(root_, fs::perms::owner_all);
  }

  Task<std::unique_ptr<NewBlob>> receive(Source source) override {
    auto blob = std::make_unique<IncomingFile>(root_, syncs_, slow_);
    std::exception_ptr failure;
    try {
      co_await blob->fill(std::move(source));
      co_return blob;
    } catch (...) {
      failure = std::current_exception();
    }
    co_await blob->discard();
    std::rethrow_exception(failure);
  }

  // It never waits, so the blob cannot be removed between the caller's look-up in the manifest and this.
  Task<std::unique_ptr<BlobReader>> open(SessionKey session, std::string sha256) override {
    if (is_sha256(sha256)) {
      const fs::path path = session_folder(root_, session) / sha256;
      Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
      if (file.get() >= 0) co_return std::make_unique<FileReader>(std::move(file));
      if (errno != ENOENT) throw Error(ErrorCode::kStorageFailed, errno_error("Cannot read it").what());
    }
    throw Error(ErrorCode::kNotFound, "The file's bytes are gone from the gateway's disk. Write it again.");
  }

  Task<std::vector<std::string>> add(SessionKey session, std::vector<std::string> blobs) override {
    std::vector<std::string> names;
    const std::function<void()> work = [&] {
      const std::string folder = session_folder(root_, session);
      if (fs::create_directories(folder) && syncs_) sync_to_disk(root_);
      const fs::path draft = root_ / kIncoming / new_id("blob");
      const OnExit tidy([&draft] { ::unlink(draft.c_str()); });
      for (const std::string& bytes : blobs) {
        write_all(open_file(draft, O_WRONLY | O_CREAT | O_EXCL), bytes);
        if (syncs_) sync_to_disk(draft);
        names.push_back(to_hex(sha256(bytes)));
        if (::rename(draft.c_str(), (folder + "/" + names.back()).c_str()) != 0)
          throw errno_error("Cannot write to " + folder);
      }
      if (syncs_) sync_to_disk(folder);
    };
    co_await slow_.run(work);
    co_return names;
  }

  Task<std::vector<std::string>> read(SessionKey session, std::vector<std::string> names,
                                      std::int64_t most) override {
    std::vector<std::string> blobs;
    const std::function<void()> work = [&] {
      const Descriptor folder = open_folder_of(session);
      for (const std::string& name : names)
        most -= std::ssize(blobs.emplace_back(read_small_blob(folder, name, most)));
    };
    co_await slow_.run(work);
    co_return blobs;
  }

  Task<std::map<std::string, std::int64_t>> sizes(SessionKey session, BlobNames blobs) override {
    std::map<std::string, std::int64_t> found;
    const std::function<void()> work = [&] {
      const Descriptor folder = open_folder_of(session);
      for (const std::string& blob : std::exchange(blobs, {})) {
        struct stat status{};
        if (::fstatat(folder.get(), blob.c_str(), &status, 0) == 0) found[blob] = status.st_size;
      }
    };
    if (!blobs.empty()) co_await slow_.run(work);
    co_return found;
  }

  Task<BlobNames> list(SessionKey session) override {
    BlobNames names;
    const std::function<void()> work = [&] {
      std::error_code none_yet;
      for (const auto& blob : fs::directory_iterator(session_folder(root_, session), none_yet))
        names.insert(blob.path().filename().string());
    };
    co_await slow_.run(work);
    co_return names;
  }

  Task<std::set<SessionKey>> sessions() override {
    std::set<SessionKey> found;
    const std::function<void()> work = [&] {
      for (const auto& folder : fs::directory_iterator(root_)) {
        if (const auto session = parse_count(folder.path().filename().string())) found.insert(*session);
      }
    };
    co_await on_disk(work);
    co_return found;
  }

  Task<bool> remove(SessionKey session, BlobNames blobs) override {
    const std::function<void()> remove_some = [&, folder = session_folder(root_, session)] {
      for (const Deadline end = after(kRemovalTurn); !blobs.empty() && Clock::now() < end;)
        fs::remove(folder / blobs.extract(blobs.begin()).value());
    };
    bool goes_on = true;
    while (goes_on && !blobs.empty()) goes_on = co_await unless_held(remove_some);
    co_return goes_on;
  }

  Task<bool> remove_all(SessionKey session) override {
    BlobNames blobs = co_await list(session);
    const bool is_empty = co_await remove(session, std::move(blobs));
    if (!is_empty) co_return false;
    const std::function<void()> remove_folder = [&] { fs::remove_all(session_folder(root_, session)); };
    co_return co_await unless_held(remove_folder);
  }

 private:
  // It holds -1 if the session has no folder yet, and no blob is found through that.
  [[nodiscard]] Descriptor open_folder_of(SessionKey session) const {
    return Descriptor(::open(session_folder(root_, session).c_str(), O_PATH | O_CLOEXEC));
  }

  Task<bool> unless_held(std::function<void()> removal) {
    bool is_held = false;
    const std::function<void()> work = [&] {
      const Descriptor lock = open_file(root_, O_RDONLY | O_DIRECTORY);
      is_held = ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
      if (!is_held) removal();
    };
    co_await slow_.run(work);
    co_return !is_held;
  }

  fs::path root_;
  bool syncs_;
  SlowLane slow_;
};

}  // namespace

std::unique_ptr<BlobStore> open_blob_folder(fs::path folder, bool syncs, bool is_shared) {
  return std::make_unique<BlobFolder>(std::move(folder), syncs, is_shared);
}

Descriptor hold_blob_folder(const fs::path& folder) {
  Descriptor lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (::flock(lock.get(), LOCK_EX) != 0) throw errno_error("Cannot lock " + folder.string());
  return lock;
}

bool copy_blob(const fs::path& from, const fs::path& to, SessionKey session, const std::string& sha256) {
  const fs::path original = session_folder(from, session) / sha256;
  if (!fs::exists(original)) return false;
  fs::create_directories(session_folder(to, session));
  fs::copy_file(original, session_folder(to, session) / sha256);
  return true;
}

}  // namespace glovebox::gateway

#include "glovebox/base/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "glovebox/base/error.hpp"

namespace glovebox {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor old(std::exchange(number_, other.release()));
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor open_file(const std::filesystem::path& path, int flags, mode_t mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (file.get() < 0) throw errno_error("Cannot open " + path.string());
  return file;
}

std::string read_file(const std::filesystem::path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::string bytes;
  std::array<char, 16384> block{};
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) throw errno_error("Cannot read " + path.string());
  }
  return bytes;
}

std::string read_some(const Descriptor& file, std::size_t most) {
  std::string block(std::min(most, std::size_t{256} * 1024), '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()));
  if (count < 0) throw errno_error("Cannot read a file");
  block.resize(static_cast<std::size_t>(count));
  return block;
}

void write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) throw errno_error("Cannot write to a file");
  }
}

void sync_to_disk(const std::filesystem::path& path) {
  if (::fsync(open_file(path, O_RDONLY).get()) != 0) throw errno_error("Cannot write " + path.string());
}

void write_private_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path draft = path.string() + ".new";
  const Descriptor file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  write_all(file, bytes);
  if (::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
    throw errno_error("Cannot write " + path.string());
  }
  ::fsync(open_file(path.parent_path(), O_RDONLY | O_DIRECTORY).get());
}

// Not O_TMPFILE, which NFS and FUSE file systems lack.
Descriptor scratch_file(const std::filesystem::path& folder) {
  std::string path = folder / "scratch-XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0 || ::unlink(path.c_str()) != 0)
    throw errno_error("Cannot make a file in " + folder.string());
  return file;
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(::memfd_create("glovebox", MFD_CLOEXEC));
  if (file.get() < 0) throw errno_error("Cannot make a file in memory");
  write_all(file, bytes);
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

}  // namespace glovebox

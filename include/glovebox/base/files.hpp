#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace glovebox {

// The only owner of a file descriptor, which it closes when it is destroyed. It holds -1 when it has none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// These throw an Error that names the path. Descriptors are close-on-exec.
Descriptor open_file(const std::filesystem::path& path, int flags, mode_t mode = 0600);
std::string read_file(const std::filesystem::path& path);
// Reads at most `most` bytes, and at most 256 KiB. The result is empty at the end of the file.
std::string read_some(const Descriptor& file, std::size_t most);
void write_all(const Descriptor& file, std::string_view bytes);

// Waits until a file's bytes, or a folder's names, would survive a power cut.
void sync_to_disk(const std::filesystem::path& path);

// Writes a 0600 file that is whole or absent, even after a power cut.
void write_private_file(const std::filesystem::path& path, std::string_view bytes);

// An empty file on the folder's disk, which has no name and so ends with its descriptor.
Descriptor scratch_file(const std::filesystem::path& folder);

// A file in memory that holds the bytes, ready to be read from its start.
Descriptor memory_file(std::string_view bytes);

}  // namespace glovebox

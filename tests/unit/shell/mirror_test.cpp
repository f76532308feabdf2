#include "glovebox/agent/shell/mirror.hpp"

#include <fcntl.h>

#include <map>

#include "glovebox/protocol/blob_batch.hpp"
#include "support.hpp"

namespace glovebox::agent {
namespace {

// Keeps blobs under made-up names, and counts the requests for them.
class CountingBlobs final : public BlobStore {
 public:
  Task<> fetch(std::string sha256, const Descriptor& file) override {
    ++single_requests;
    write_all(file, blobs_.at(sha256));
    co_return;
  }

  Task<std::string> store(const Descriptor& file, std::int64_t size) override {
    ++single_requests;
    std::string bytes;
    while (std::ssize(bytes) < size) bytes += read_some(file, static_cast<std::size_t>(size));
    co_return keep(bytes);
  }

  Task<Batch> fetch_batch(Batch names) override {
    ++batches;
    for (std::string& name : names) name = blobs_[name];
    co_return names;
  }

  Task<Batch> store_batch(Batch blobs) override {
    ++batches;
    EXPECT_LE(door::encode_batch(blobs).size(), door::kMaxEncodedBatchBytes);
    for (std::string& blob : blobs) blob = keep(blob);
    co_return blobs;
  }

  int single_requests = 0;
  int batches = 0;

 private:
  std::string keep(const std::string& bytes) {
    return blobs_.emplace(std::to_string(blobs_.size()), bytes).first->first;
  }

  std::map<std::string, std::string> blobs_;
};

}  // namespace

ASYNC_TEST(Mirror, SmallFilesMoveInBatchesAndALargeOneAlone) {
  const ScratchFolder from;
  const ScratchFolder to;
  std::map<std::string, std::string> files;
  for (int number = 0; number < 1100; ++number) files[std::to_string(number)] = std::string(number, 's');
  for (const char letter : std::string_view("abcde"))
    files[std::string(1, letter)] = std::string(door::kMaxBatchedFileBytes, letter);
  files["large"] = std::string(door::kMaxBatchedFileBytes + 1, 'l');
  std::vector<std::string> paths;
  for (const auto& [path, bytes] : files) {
    write_all(open_file(from.path() / path, O_WRONLY | O_CREAT), bytes);
    paths.push_back(path);
  }
  CountingBlobs blobs;
  Mirror saving(from.path(), blobs);
  Mirror restoring(to.path(), blobs);
  saving.scan(10'000'000);
  const std::vector<WorkspaceEntry> saved = co_await saving.push(paths);
  co_await restoring.pull(saved);
  for (const auto& [path, bytes] : files) EXPECT_TRUE(read_file(to.path() / path) == bytes) << path;
  EXPECT_EQ(blobs.single_requests, 2);
  EXPECT_EQ(blobs.batches, 8);
}

}  // namespace glovebox::agent

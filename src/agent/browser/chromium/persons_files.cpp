#include "agent/browser/chromium/persons_files.hpp"

#include <fcntl.h>

#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxPersonsFiles = 20;
constexpr std::int64_t kMaxPersonsBytes = 20'000'000;
constexpr const char* kPartMissing = "a part of one did not arrive. Choose them again.";

}  // namespace

void PersonsFiles::refuse(const std::string& cause) {
  clear();
  has_failed_ = true;
  throw Error(ErrorCode::kRefused, "The page got no files, as " + cause);
}

void PersonsFiles::clear() {
  folder_.clear();
  files_.clear();
  bytes_ = written_ = size_ = 0;
  has_failed_ = false;
}

// Each has a folder of its own, as two may share a name.
std::filesystem::path PersonsFiles::place_for(const std::string& name) {
  if (files_.size() == kMaxPersonsFiles) refuse("there are more than 20.");
  if (folder_.empty()) folder_ = toolbox_.new_upload_folder();
  files_.push_back(folder_ / std::to_string(files_.size()) / std::filesystem::path(name).filename());
  std::filesystem::create_directories(files_.back().parent_path());
  return files_.back();
}

void PersonsFiles::add_part(const Json& input) {
  if (has_failed_) return;
  const std::int64_t offset = integer_member(input, "offset");
  if (offset == 0) {
    if (written_ != size_) refuse(kPartMissing);
    place_for(string_member(input, "name"));
    written_ = 0;
    size_ = integer_member(input, "size");
    bytes_ += size_;
  }
  if (bytes_ > kMaxPersonsBytes)
    refuse("they are over 20 MB. Add them to the workspace, and choose them there.");
  const std::string part = from_base64(string_member(input, "data"));
  if (offset != written_ || written_ + std::ssize(part) > size_) refuse(kPartMissing);
  write_all(open_file(files_.back(), O_WRONLY | O_CREAT | O_APPEND), part);
  written_ += std::ssize(part);
}

Task<std::vector<std::filesystem::path>> PersonsFiles::take(Json workspace_paths) {
  const OnExit taken([this] { clear(); });
  if (written_ != size_) refuse(kPartMissing);
  for (const Json& path : workspace_paths) {
    const std::string name = path;
    const std::filesystem::path local = place_for(name);
    co_await toolbox_.workspace().fetch(name, local);
  }
  co_return files_;
}

}  // namespace glovebox::agent

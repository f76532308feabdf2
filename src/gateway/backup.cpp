#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "glovebox/base/files.hpp"
#include "glovebox/gateway/gateway.hpp"
#include "open_storage.hpp"

namespace glovebox::gateway {
namespace {

namespace fs = std::filesystem;

// A secret that the operator supplied is not in the data folder, so the report lists it as theirs to keep.
std::string copy_secrets(const fs::path& from, const fs::path& to, bool is_wanted) {
  std::vector<std::string_view> copied;
  std::vector<std::string_view> left;
  for (const std::string_view name : {"owner_key", "jwt_secret", "storage_key"}) {
    const bool goes = is_wanted && fs::exists(from / name);
    if (goes) write_private_file(to / name, read_file(from / name));
    (goes ? copied : left).push_back(name);
  }
  left.emplace_back("the providers' keys");
  return fmt::format("Secrets in the copy: {}.\nKeep these yourself, with the config: {}.\n",
                     copied.empty() ? "none" : fmt::format("{}", fmt::join(copied, ", ")),
                     fmt::join(left, ", "));
}

std::string copy_data(const Config& config, const fs::path& to, bool with_secrets) {
  std::string report = copy_storage(config, to).describe();
  if (!config.s3.url.empty()) report += "The files are in S3, and not in the copy. Copy the bucket now.\n";
  if (!config.storage.files_dir.empty())
    report += "The copy has the files in files/, so leave [storage] files_dir unset for it.\n";
  return report + copy_secrets(config.server.data_dir, to, with_secrets);
}

}  // namespace

void backup(const Config& config, const fs::path& destination, bool with_secrets, std::ostream& out) {
  const fs::path& data = config.server.data_dir;
  if (config.storage.is_shared())
    throw invalid_request("The data is in PostgreSQL. Back it up with pg_dump, as docs/replicas.md shows.");
  try {
    if (!fs::exists(data / kStorageFileName)) {
      throw invalid_request(fmt::format(
          "{} holds no database. Name the gateway's config with --config, or set GLOVEBOX_SERVER_DATA_DIR.",
          data.string()));
    }
    const fs::path target = (fs::weakly_canonical(fs::absolute(destination)) / "").parent_path();
    if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
      throw invalid_request(target.string() + " exists, and a backup never overwrites. Name a new folder.");
    fs::create_directories(target);
    fs::permissions(target, fs::perms::owner_all);
    const fs::path draft = target / "unfinished";
    fs::create_directory(draft);
    const OnExit tidy([&] {
      std::error_code ignored;
      fs::remove_all(draft, ignored);
      fs::remove(target, ignored);  // only if it is empty
    });
    const std::string report = copy_data(config, draft, with_secrets);
    // The database comes last, so a folder that has it is a complete backup.
    for (const char* name : {"files", "owner_key", "jwt_secret", "storage_key"}) {
      if (fs::exists(draft / name)) fs::rename(draft / name, target / name);
    }
    if (::syncfs(open_file(target, O_RDONLY).get()) != 0)
      throw errno_error("Cannot write " + target.string());
    fs::rename(draft / kStorageFileName, target / kStorageFileName);
    sync_to_disk(target);
    out << fmt::format("Copied {} to {}.\n{}", data.string(), target.string(), report)
        << "To restore it, start a gateway with a copy of that folder as its [server] data_dir.\n";
  } catch (const fs::filesystem_error& problem) {
    const fs::path& path = problem.path2().empty() ? problem.path1() : problem.path2();
    throw Error(ErrorCode::kIoError,
                fmt::format("No backup was made: {}: {}.", path.string(), problem.code().message()));
  }
}

}  // namespace glovebox::gateway

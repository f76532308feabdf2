#include "connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>

#include "embedded/kMigration001.hpp"
#include "embedded/kMigration002.hpp"
#include "embedded/kMigration003.hpp"
#include "glovebox/common/error.hpp"
#include "glovebox/common/files.hpp"

namespace glovebox::gateway {
namespace {

// The database's user_version is how many of these it has had. A released one never changes.
constexpr std::array kMigrations = {embedded::kMigration001, embedded::kMigration002,
                                    embedded::kMigration003};
constexpr int kBusyLimitMs = 5000;

// SQLite would make the file readable by all.
std::string make_private(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) open_file(file, O_RDWR | O_CREAT);
  return file.string();
}

}  // namespace

Connection::Connection(const std::filesystem::path& file)
    : database_(make_private(file), SQLite::OPEN_READWRITE, kBusyLimitMs) {
  migrate();
}

void Connection::migrate() {
  auto version = static_cast<std::size_t>(database_.execAndGet("PRAGMA user_version").getInt());
  if (version > kMigrations.size()) {
    throw Error("storage_failed", fmt::format("{} has format {}, and this Glovebox knows formats up to {}. "
                                              "Run the newer Glovebox that wrote it.",
                                              database_.getFilename(), version, kMigrations.size()));
  }
  database_.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA "
      "secure_delete = ON");
  for (; version < kMigrations.size(); ++version) {
    SQLite::Transaction transaction(database_);
    database_.exec(std::string(kMigrations.at(version)));
    database_.exec(fmt::format("PRAGMA user_version = {}", version + 1));
    transaction.commit();
  }
}

}  // namespace glovebox::gateway

#include "sqlite_storage.hpp"

#include <fmt/format.h>

#include "../sql/stores.hpp"
#include "sqlite_connection.hpp"

namespace glovebox::gateway {

std::unique_ptr<Storage> open_sqlite_storage(const Executor& executor, const std::filesystem::path& file,
                                             const Sealer& sealer, bool syncs_each_commit) {
  std::string cause;
  try {
    return std::make_unique<SqlStorage>(executor, sealer,
                                        std::make_unique<SqliteConnection>(file, syncs_each_commit),
                                        [&file] { return std::make_unique<SqliteConnection>(file); });
  } catch (const SQLite::Exception& problem) {
    cause = passing_cause(problem).value_or(problem.what() + std::string("."));
  } catch (const SqlFailure& failure) {
    cause = failure.message();
  }
  throw Error(ErrorCode::kStorageFailed, fmt::format("Cannot open {}: {}", file.string(), cause));
}

std::unique_ptr<Connection> open_sqlite_copy(const std::filesystem::path& file) {
  auto connection = std::make_unique<SqliteConnection>(file, true);
  connection->run("INSERT OR IGNORE INTO events SELECT * FROM staged_events");
  return connection;
}

}  // namespace glovebox::gateway

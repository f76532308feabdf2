#pragma once

#include <memory>
#include <string>

#include "../sql/connection.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

struct PostgresLogin {
  std::string url;
  std::string password;  // empty if the server asks for none
};

// All of these throw storage_failed with the cause and the cure.

// Applies the migrations that the database lacks, one gateway at a time. It changes nothing in one that a
// newer Glovebox has migrated. The gateway is no replica until it has joined.
std::unique_ptr<Storage> open_postgres_storage(const Executor& executor, const PostgresLogin& login,
                                               const Sealer& sealer);

// Says what the database holds, if a gateway with this storage key could use it. It changes nothing.
std::string check_postgres(const PostgresLogin& login, const Sealer& sealer);

// Copies every row into a database that holds no data, reads them all back, and only then commits. Returns
// their count. `before_commit` may throw, which leaves the database empty.
std::int64_t import_into_postgres(Connection& source, const PostgresLogin& login, const Sealer& sealer,
                                  const std::function<void()>& before_commit);

}  // namespace glovebox::gateway

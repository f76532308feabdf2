#pragma once

#include <libpq-fe.h>

#include <map>
#include <vector>

#include "../sql/connection.hpp"
#include "glovebox/base/time.hpp"
#include "postgres_storage.hpp"

namespace glovebox::gateway {

// Sends a transaction's statements in a pipeline, so only a query or the commit waits for the server. It
// connects when it is first used, and again after a loss. No wait is without a limit.
class PostgresConnection final : public Connection {
 public:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  // `name` is its application_name. `patience` is the longest that the server may be silent.
  PostgresConnection(PostgresLogin login, std::string name, Duration patience)
      : login_(std::move(login)), name_(std::move(name)), patience_(patience) {}

  Rows query_with(Sql sql, std::span<const SqlValue> values) override;
  void run_with(Sql sql, std::span<const SqlValue> values) override;
  void begin(Transaction kind) override;
  void commit() override;
  void roll_back() noexcept override;
  std::size_t journal_bytes(SessionKey session) override;

  // Runs several statements that take no values, within a transaction.
  void run_script(const std::string& statements);
  // libpq's words for the latest loss, which only an operator may see.
  [[nodiscard]] const std::string& why_unreachable() const { return why_unreachable_; }

 private:
  void connect();
  // Sends all that is queued, and gives the last statement's result. Throws the first failure.
  Result synchronize();
  Result next_result();
  void wait_for_socket(bool has_unsent);
  void require_sent(int was_sent);
  [[noreturn]] void lose_connection(const std::string& cause);
  [[noreturn]] void throw_failure(const PGresult* refusal);

  PostgresLogin login_;
  std::string name_;
  Duration patience_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> server_{nullptr, PQfinish};
  // Set after a silence, which each queued job would wait out in turn, and when the server is overburdened.
  Deadline next_try_;
  std::string why_unreachable_;

  std::map<std::string, std::string, std::less<>> prepared_;  // names, by statement
  std::vector<std::string> unconfirmed_;                      // statements whose preparing may yet fail
  std::uint64_t last_name_ = 0;
  int unread_syncs_ = 0;
  std::optional<Transaction> transaction_;
  bool is_committing_ = false;
};

}  // namespace glovebox::gateway

#include "postgres_connection.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <bit>
#include <boost/endian/conversion.hpp>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"
#include "glovebox/gateway/store/failure.hpp"
#include "glovebox/protocol/record.hpp"

namespace glovebox::gateway {
namespace {

constexpr Oid kBytesType = 17;
constexpr Oid kIntegerType = 20;
constexpr Oid kTextType = 25;
constexpr Oid kRealType = 701;
constexpr int kBinary = 1;

// A replica that is paused in a transaction must not keep its locks. Plans are made once, perhaps while a
// table is still small, so they must not count on that. An action may run only once its record is on the
// disk.
constexpr const char* kSessionSettings =
    "SET lock_timeout = '2s'; SET idle_in_transaction_session_timeout = '5s'; "
    "SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET jit = off; "
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = "
    "'off'";

// With $1 in place of ?1, or of the first ?.
std::string with_numbered_values(std::string_view sql) {
  std::string numbered;
  int count = 0;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    numbered += sql[at] == '?' ? '$' : sql[at];
    const bool has_number = at + 1 < sql.size() && sql[at + 1] >= '0' && sql[at + 1] <= '9';
    if (sql[at] == '?' && !has_number) numbered += std::to_string(++count);
  }
  return numbered;
}

// PostgreSQL's text holds neither a NUL nor a byte that is not UTF-8. Only a name from outside can have one.
std::optional<std::string> made_storable(const std::string& text) {
  if (text.find('\0') == std::string::npos && !find_invalid_utf8(text)) return std::nullopt;
  return percent_encode(text);
}

// A statement's values, as libpq takes them.
struct Parameters {
  explicit Parameters(std::span<const SqlValue> values) {
    owned.reserve(values.size());
    const auto add_number = [this](Oid type, std::int64_t number) {
      const auto bytes = std::bit_cast<std::array<char, 8>>(boost::endian::native_to_big(number));
      add(type, owned.emplace_back(bytes.begin(), bytes.end()));
    };
    const Overloaded add_value{
        [&](std::monostate) { add(0, {}); }, [&](std::int64_t number) { add_number(kIntegerType, number); },
        [&](Real real) { add_number(kRealType, std::bit_cast<std::int64_t>(real.value)); },
        [&](Blob blob) { add(kBytesType, blob.bytes.empty() ? "" : blob.bytes); },
        [&](const std::string* text) {
          auto changed = made_storable(*text);
          add(kTextType, changed ? owned.emplace_back(std::move(*changed)) : *text);
        }};
    for (const SqlValue& value : values) std::visit(add_value, value);
  }

  void add(Oid type, std::string_view value) {
    types.push_back(type);
    bytes.push_back(value.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): its size follows
    sizes.push_back(static_cast<int>(value.size()));
    formats.push_back(kBinary);
  }

  std::vector<std::string> owned;
  std::vector<Oid> types;
  std::vector<const char*> bytes;
  std::vector<int> sizes;
  std::vector<int> formats;
};

class PostgresCursor final : public Rows::Cursor {
 public:
  explicit PostgresCursor(PostgresConnection::Result result) : result_(std::move(result)) {}

  bool next() override { return ++row_ < PQntuples(result_.get()); }
  [[nodiscard]] bool is_null(int column) const override {
    return PQgetisnull(result_.get(), row_, column) != 0;
  }
  // For a boolean, a bigint, or a smaller integer that is not negative.
  [[nodiscard]] std::int64_t integer(int column) const override {
    std::uint64_t number = 0;
    for (const char byte : text(column)) number = number << 8U | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(number);
  }
  [[nodiscard]] double real(int column) const override { return std::bit_cast<double>(integer(column)); }
  [[nodiscard]] std::string text(int column) const override {
    return {PQgetvalue(result_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
  }

 private:
  PostgresConnection::Result result_;
  int row_ = -1;
};

std::string field_of(const PGresult* result, int field) {
  const char* value = PQresultErrorField(result, field);
  return value == nullptr ? "" : value;
}

std::string first_line(std::string_view message) {
  return std::string(trim(message.substr(0, message.find('\n'))));
}

// libpq's words name the server and the user, so only the log gets them.
SqlFailure out_of_reach() {
  return passing_outage("The gateway cannot reach PostgreSQL. Its log has the cause. Try again shortly.");
}

}  // namespace

void PostgresConnection::connect() {
  // The first read takes a server's farewell, and the second finds that it has closed.
  if (server_ && (PQconsumeInput(server_.get()) == 0 || PQconsumeInput(server_.get()) == 0)) server_.reset();
  if (server_) return;
  if (Clock::now() < next_try_) throw out_of_reach();
  // What the URL says comes later, and so wins over the first of these.
  const std::array<const char*, 7> names = {"connect_timeout",  "target_session_attrs", "dbname", "password",
                                            "application_name", "client_encoding",      nullptr};
  const std::array<const char*, 7> values = {
      "3", "read-write", login_.url.c_str(), login_.password.c_str(), name_.c_str(), "UTF8", nullptr};
  const Deadline slow = after(kStorageRetryPause);
  server_.reset(PQconnectdbParams(names.data(), values.data(), 1));
  prepared_.clear();
  unread_syncs_ = 0;
  if (PQstatus(server_.get()) != CONNECTION_OK) {
    if (Clock::now() > slow) next_try_ = after(kStorageRetryPause);
    lose_connection(PQerrorMessage(server_.get()));
  }
  PQsetNoticeProcessor(server_.get(), [](void*, const char*) {}, nullptr);
  PQsetnonblocking(server_.get(), 1);
  run_script(kSessionSettings);
  why_unreachable_.clear();
}

void PostgresConnection::begin(Transaction kind) {
  connect();
  transaction_ = kind;
  run(kind == Transaction::kRead ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" : "BEGIN");
  if (kind == Transaction::kSharedWrite) run("SET LOCAL lock_timeout = '100ms'");
}

void PostgresConnection::commit() {
  run("COMMIT");
  is_committing_ = true;
  synchronize();
  is_committing_ = false;
  transaction_.reset();
}

// It does not wait for the answer, which the next synchronize() reads past.
void PostgresConnection::roll_back() noexcept {
  is_committing_ = false;
  if (!std::exchange(transaction_, std::nullopt) || !server_) return;
  PGconn* server = server_.get();
  for (const std::string& statement : std::exchange(unconfirmed_, {})) prepared_.erase(statement);
  // After a statement that fails, all is skipped up to the next sync.
  const bool has_queue = PQtransactionStatus(server) == PQTRANS_ACTIVE;
  unread_syncs_ += has_queue ? 2 : 1;
  if ((has_queue && PQpipelineSync(server) == 0) ||
      PQsendQueryParams(server, "ROLLBACK", 0, nullptr, nullptr, nullptr, nullptr, kBinary) == 0 ||
      PQpipelineSync(server) == 0 || PQflush(server) != 0)
    server_.reset();
}

void PostgresConnection::run_with(Sql sql, std::span<const SqlValue> values) {
  if (!server_) throw out_of_reach();
  const Parameters parameters(values);
  const int count = static_cast<int>(values.size());
  auto prepared = prepared_.find(std::string_view(sql.postgres));
  if (prepared == prepared_.end()) {
    prepared = prepared_.emplace(sql.postgres, fmt::format("s{}", ++last_name_)).first;
    unconfirmed_.emplace_back(sql.postgres);
    require_sent(PQsendPrepare(server_.get(), prepared->second.c_str(),
                               with_numbered_values(sql.postgres).c_str(), count, parameters.types.data()));
  }
  require_sent(PQsendQueryPrepared(server_.get(), prepared->second.c_str(), count, parameters.bytes.data(),
                                   parameters.sizes.data(), parameters.formats.data(), kBinary));
}

Rows PostgresConnection::query_with(Sql sql, std::span<const SqlValue> values) {
  run_with(sql, values);
  return Rows(std::make_unique<PostgresCursor>(synchronize()));
}

// A pipeline takes one statement at a time.
void PostgresConnection::run_script(const std::string& statements) {
  if (PQpipelineStatus(server_.get()) != PQ_PIPELINE_OFF) synchronize();
  require_sent(PQexitPipelineMode(server_.get()));
  require_sent(PQsendQuery(server_.get(), statements.c_str()));
  Result last(nullptr, PQclear);
  while (Result result = next_result()) last = std::move(result);
  require_sent(PQenterPipelineMode(server_.get()));
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) throw_failure(last.get());
}

std::size_t PostgresConnection::journal_bytes(SessionKey session) {
  return static_cast<std::size_t>(
      number("SELECT sum(octet_length(entry)) FROM journal WHERE session = ?", session));
}

PostgresConnection::Result PostgresConnection::synchronize() {
  require_sent(PQpipelineSync(server_.get()));
  Result last(nullptr, PQclear);
  for (++unread_syncs_; unread_syncs_ > 0;) {
    Result result = next_result();
    if (!result) continue;  // the end of one statement's results
    if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) {
      --unread_syncs_;
    } else if (unread_syncs_ == 1 && (!last || PQresultStatus(last.get()) != PGRES_FATAL_ERROR)) {
      last = std::move(result);
    }
  }
  if (last && PQresultStatus(last.get()) == PGRES_FATAL_ERROR) throw_failure(last.get());
  unconfirmed_.clear();
  return last;
}

PostgresConnection::Result PostgresConnection::next_result() {
  for (;;) {
    const int unsent = PQflush(server_.get());
    require_sent(unsent >= 0 && PQstatus(server_.get()) == CONNECTION_OK ? 1 : 0);
    if (PQisBusy(server_.get()) == 0) return {PQgetResult(server_.get()), PQclear};
    wait_for_socket(unsent != 0);
    require_sent(PQconsumeInput(server_.get()));
  }
}

void PostgresConnection::wait_for_socket(bool has_unsent) {
  pollfd socket{.fd = PQsocket(server_.get()),
                .events = static_cast<short>(has_unsent ? POLLIN | POLLOUT : POLLIN)};
  if (::poll(&socket, 1, static_cast<int>(to_seconds(patience_) * 1000)) != 0) return;
  next_try_ = after(kStorageRetryPause);
  lose_connection(fmt::format("it has not answered for {:.0f} s", to_seconds(patience_)));
}

void PostgresConnection::require_sent(int was_sent) {
  if (was_sent == 0) lose_connection(PQerrorMessage(server_.get()));
}

void PostgresConnection::lose_connection(const std::string& cause) {
  server_.reset();
  unconfirmed_.clear();
  if (std::exchange(why_unreachable_, first_line(cause)) != first_line(cause))
    spdlog::warn("PostgreSQL cannot be reached: {}", why_unreachable_);
  if (!is_committing_) throw out_of_reach();
  throw passing_outage(
      "The connection to PostgreSQL broke during a commit, which may have been made. Look, or send the "
      "request again with the same Idempotency-Key.");
}

void PostgresConnection::throw_failure(const PGresult* refusal) {
  const std::string state = field_of(refusal, PG_DIAG_SQLSTATE);
  // The detail is left out, as it quotes data.
  const std::string message = field_of(refusal, PG_DIAG_MESSAGE_PRIMARY);
  if (state == "GB001") throw SqlFailure(session_moved(), false);
  if (state == "GB002")
    throw SqlFailure(Error(ErrorCode::kConflict, "This Idempotency-Key is in use."), false);
  if (state == "GB003") throw SqlFailure(already_committed(), false);
  if (state == "55P03" || state == "40P01") {
    SqlFailure locked = passing_outage("Another program holds a lock in PostgreSQL. Try again.");
    locked.is_outage = transaction_ != Transaction::kSharedWrite;
    throw SqlFailure(locked);
  }
  // It is short of disk or memory, was told to stop, or has become a standby.
  if (state.empty() || state.starts_with("53") || state.starts_with("57") || state == "25006") {
    is_committing_ = is_committing_ && state.empty();
    if (state.starts_with("53")) next_try_ = after(kStorageRetryPause);
    lose_connection(message);
  }
  spdlog::error("the database failed: {} ({})", message, state);
  throw SqlFailure(
      Error(ErrorCode::kStorageFailed,
            fmt::format("The gateway's database failed (SQLSTATE {}). Its log has the cause.", state)),
      false);
}

}  // namespace glovebox::gateway

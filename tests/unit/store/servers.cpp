#include "servers.hpp"

#include "gateway/store/postgres/postgres_connection.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

std::string from_harness(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  if (value == nullptr) throw std::runtime_error("Run these tests with ctest, which starts their servers.");
  return value;
}

S3Bucket only_bucket(const Executor& executor) {
  const std::shared_ptr<net::HttpClient> http = net::make_curl_client(executor);
  return {[http](net::HttpCall call) { return http->send(std::move(call)); },
          {from_harness("TEST_S3_URL"), "glovebox"},
          from_harness("TEST_S3_CREDENTIALS")};
}

Task<> empty_bucket(Executor executor) {
  const auto blobs = open_s3_blobs(only_bucket(executor), {});
  const std::set<SessionKey> sessions = co_await blobs->sessions();
  for (const SessionKey session : sessions) co_await blobs->remove_all(session);
}

}  // namespace

PostgresLogin postgres_for(const std::filesystem::path& folder) {
  const std::string schema = "test_" + fingerprint_of(folder.string());
  PostgresLogin login{from_harness("TEST_POSTGRES_URL"), from_harness("TEST_POSTGRES_PASSWORD")};
  PostgresConnection db(login, "test", seconds(30));
  db.begin(Connection::Transaction::kWrite);
  db.run_script("CREATE SCHEMA IF NOT EXISTS " + schema);
  db.commit();
  login.url += "?options=-csearch_path%3D" + schema;
  return login;
}

S3Bucket bucket_for(const Executor& executor, const std::filesystem::path& folder) {
  if (std::filesystem::create_directory(folder / "has a bucket")) run_loop(empty_bucket);
  return only_bucket(executor);
}

}  // namespace glovebox::gateway

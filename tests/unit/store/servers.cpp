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

// The server makes a bucket slowly, so each folder gets a prefix in one.
S3Bucket bucket_for(const Executor& executor, const std::filesystem::path& folder,
                    const std::string& credentials) {
  const std::shared_ptr<net::HttpClient> http = net::make_curl_client(executor);
  return {[http](net::HttpCall call) { return http->send(std::move(call)); },
          {from_harness("TEST_S3_URL"), "test-" + fingerprint_of(folder.string())},
          credentials.empty() ? from_harness("TEST_S3_CREDENTIALS") : credentials};
}

}  // namespace glovebox::gateway

#include "glovebox/agent/engine/retry_policy.hpp"

#include "support.hpp"

namespace glovebox::agent {
namespace {

ModelFailure failure_of(int status, const std::map<std::string, std::string>& headers = {}) {
  net::HttpHead head{.status = status};
  for (const auto& [name, value] : headers) head.headers.add(name, value);
  return failure_from_response(head, "<html>not JSON</html>");
}

}  // namespace

TEST(RetryPolicy, RetriesWhatTheApiSaysTo) {
  for (const int status : {408, 409, 429, 500, 504, 529}) EXPECT_TRUE(failure_of(status).retryable) << status;
  for (const int status : {400, 401, 402, 403, 404, 413})
    EXPECT_FALSE(failure_of(status).retryable) << status;
}

TEST(RetryPolicy, WaitsAsItIsTold) {
  EXPECT_EQ(failure_of(429, {{"retry-after-ms", "250"}, {"retry-after", "9"}}).retry_after, seconds(0.25));
  EXPECT_EQ(failure_of(429, {{"retry-after", "9"}}).retry_after, seconds(9));
  EXPECT_EQ(failure_of(429, {{"retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"}}).retry_after, seconds(0));
  EXPECT_EQ(failure_of(429, {{"retry-after", "soon"}}).retry_after, std::nullopt);
}

TEST(RetryPolicy, OtherwiseDoublesUpToEightSeconds) {
  EXPECT_EQ(retry_delay(failure_of(500), 1, 0), seconds(0.5));
  EXPECT_EQ(retry_delay(failure_of(500), 3, 1), seconds(1.5));
  EXPECT_EQ(retry_delay(failure_of(500), 20, 0), seconds(8));
}

}  // namespace glovebox::agent

#include "s3_bucket.hpp"

#include <fmt/format.h>

#include <pugixml.hpp>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/failure.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxS3AnswerBytes = std::size_t{8} * 1024 * 1024;
constexpr auto kS3SilenceLimit = std::chrono::seconds(10);

Error s3_is_away(const std::string& cause) {
  return {ErrorCode::kStorageFailed,
          "The gateway cannot reach S3: " + cause +
              ". Try again shortly; if it lasts, check [s3] url and [network] no_proxy.",
          5};
}

Error s3_refusal(int status, const std::string& code) {
  return {
      ErrorCode::kStorageFailed,
      fmt::format(
          "S3 refused the gateway with {} {}. Check [s3], and the secrets s3_access_key and s3_secret_key.",
          status, quote(code))};
}

Task<pugi::xml_document> read_xml(net::HttpStream& answer) {
  const std::string body = co_await answer.read_all(kMaxS3AnswerBytes);
  pugi::xml_document document;
  document.load_buffer(body.data(), body.size());
  co_return document;
}

std::string hash_of_nothing() {
  return to_hex(sha256(""));
}

}  // namespace

Task<std::string> read_from_s3(net::HttpStream& answer) {
  try {
    co_return co_await answer.read();
  } catch (const Error& problem) {
    throw s3_is_away(problem.message());
  }
}

net::HttpCall S3Bucket::call_for(const char* method, const std::string& target,
                                 const std::string& sha256) const {
  net::HttpCall call{
      .method = method, .url = config_.url + "/" + config_.bucket + target, .idle_limit = kS3SilenceLimit};
  call.headers.add("x-amz-content-sha256", sha256);
  call.aws_scope = "aws:amz:" + config_.region + ":s3";
  call.aws_credentials = credentials_;
  return call;
}

// Null for NoSuchKey. Each try gets its own copy of read_body, and so starts from the first byte.
Task<std::unique_ptr<net::HttpStream>> S3Bucket::send(net::HttpCall call) const {
  for (const Deadline deadline = after(patience_);;) {
    std::string cause;
    try {
      auto answer = co_await send_(call);
      const int status = answer->head().status;
      if (status / 100 == 2) co_return answer;
      const pugi::xml_document refusal = co_await read_xml(*answer);
      const std::string code = refusal.child("Error").child_value("Code");
      if (code == "NoSuchKey") co_return nullptr;
      if (status < 500 && status != 429) throw s3_refusal(status, code);
      cause = fmt::format("it answered {} {}", status, quote(code));
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kStorageFailed) throw;
      cause = problem.message();
    }
    if (Clock::now() >= deadline) throw s3_is_away(cause);
    co_await sleep_for(kStorageRetryPause);
  }
}

Task<> S3Bucket::put(std::string name, std::string sha256, std::int64_t size, Reader reader) const {
  net::HttpCall call = call_for("PUT", "/" + name, sha256);
  call.streamed_bytes = size;
  call.read_body = [&reader, offset = std::int64_t{0}](std::size_t most) mutable {
    std::string bytes = reader(offset, most);
    offset += std::ssize(bytes);
    return bytes;
  };
  const auto answer = co_await send(std::move(call));
  if (!answer) throw s3_refusal(404, "NoSuchKey");
  co_await read_from_s3(*answer);
}

Task<std::unique_ptr<net::HttpStream>> S3Bucket::get(std::string name, std::int64_t offset) const {
  net::HttpCall call = call_for("GET", "/" + name, hash_of_nothing());
  if (offset > 0) call.headers.add("Range", fmt::format("bytes={}-", offset));
  auto answer = co_await send(std::move(call));
  if (answer && offset > 0 && answer->head().status != 206)
    throw s3_refusal(answer->head().status, "no range");
  co_return answer;
}

Task<> S3Bucket::remove(std::string name) const {
  net::HttpCall call = call_for("DELETE", "/" + name, hash_of_nothing());
  const auto answer = co_await send(std::move(call));
  if (answer) co_await read_from_s3(*answer);
}

Task<std::map<std::string, std::int64_t>> S3Bucket::list(std::string prefix) const {
  std::map<std::string, std::int64_t> sizes;
  std::string continuation;
  do {
    // libcurl signs the query as it is written, so its parameters must be in order.
    const std::string query =
        fmt::format("?{}delimiter=%2F&list-type=2&prefix={}", continuation, percent_encode(prefix));
    net::HttpCall call = call_for("GET", query, hash_of_nothing());
    const auto answer = co_await send(std::move(call));
    if (!answer) throw s3_refusal(404, "NoSuchKey");
    const pugi::xml_document page = co_await read_xml(*answer);
    const pugi::xml_node result = page.child("ListBucketResult");
    if (!result) throw s3_refusal(answer->head().status, "no listing");
    for (const pugi::xml_node entry : result.children()) {
      const std::string name =
          entry.child_value(std::string_view(entry.name()) == "Contents" ? "Key" : "Prefix");
      if (!name.starts_with(prefix)) continue;
      const std::string rest = name.substr(prefix.size());
      sizes[rest.substr(0, rest.find('/'))] = entry.child("Size").text().as_llong();
    }
    const std::string token = result.child_value("NextContinuationToken");
    continuation = token.empty() ? "" : "continuation-token=" + percent_encode(token) + "&";
  } while (!continuation.empty());
  co_return sizes;
}

}  // namespace glovebox::gateway

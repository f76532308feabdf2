#pragma once

#include <functional>
#include <map>
#include <string>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The objects of one bucket. A request that finds the server away is tried again for a while.
// Failures are storage_failed.
class S3Bucket {
 public:
  // With one more silent try, this is still shorter than a shell waits for the gateway.
  static constexpr auto kLongestOutage = std::chrono::seconds(15);

  // Gives up to `most` bytes of an object from an offset.
  using Reader = std::function<std::string(std::int64_t offset, std::size_t most)>;
  using Send = std::function<Task<std::unique_ptr<net::HttpStream>>(net::HttpCall)>;

  // `credentials` is ACCESS_KEY:SECRET_KEY.
  S3Bucket(Send send, S3Config config, std::string credentials, Duration patience = kLongestOutage)
      : send_(std::move(send)),
        config_(std::move(config)),
        credentials_(std::move(credentials)),
        patience_(patience) {}

  [[nodiscard]] Task<> put(std::string name, std::string sha256, std::int64_t size, Reader reader) const;
  // Null if there is no such object.
  [[nodiscard]] Task<std::unique_ptr<net::HttpStream>> get(std::string name, std::int64_t offset) const;
  [[nodiscard]] Task<> remove(std::string name) const;
  // The sizes of what lies under the prefix, by the rest of the name up to any slash.
  [[nodiscard]] Task<std::map<std::string, std::int64_t>> list(std::string prefix) const;

 private:
  [[nodiscard]] net::HttpCall call_for(const char* method, const std::string& target,
                                       const std::string& sha256) const;
  [[nodiscard]] Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call) const;

  Send send_;
  S3Config config_;
  std::string credentials_;
  Duration patience_;
};

// The next bytes of an answer. Throws storage_failed.
Task<std::string> read_from_s3(net::HttpStream& answer);

}  // namespace glovebox::gateway

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace glovebox::gateway {

// The SHA-256 of bytes that arrive in pieces. finish() returns the 32 raw bytes, and may be called once.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

// The bytes of a one-time code's seed: Base32 in any case, with any spaces and padding, or an otpauth URL.
// Throws invalid_request, with a message that does not quote the seed.
std::string parse_totp_seed(std::string_view text);
// RFC 6238 as authenticator apps use it: SHA-1, 30 seconds, 6 digits.
std::string totp_code(std::string_view seed, std::int64_t unix_ms);

// Takes the same time wherever the two differ, and whatever their lengths.
bool secrets_equal(std::string_view left, std::string_view right);

// AES-256-GCM under the storage key. Stored as: version byte 1, 12-byte nonce, ciphertext, 16-byte tag.
class Sealer {
 public:
  explicit Sealer(std::string_view storage_key);

  // `owner` is bound in, so that one session's data cannot be passed off as another's.
  [[nodiscard]] std::string seal(std::string_view plain, std::string_view owner) const;
  // Nothing if the key or the owner is another, or a byte was changed.
  [[nodiscard]] std::optional<std::string> open(std::string_view sealed, std::string_view owner) const;
  // A hash that cannot be tried against guesses without the storage key.
  [[nodiscard]] std::string digest(std::string_view bytes) const;

 private:
  std::string key_;
};

}  // namespace glovebox::gateway

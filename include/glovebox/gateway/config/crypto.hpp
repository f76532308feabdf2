#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace glovebox::gateway {

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);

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

 private:
  std::string key_;
};

}  // namespace glovebox::gateway

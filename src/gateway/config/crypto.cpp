#include "glovebox/gateway/config/crypto.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <stdexcept>

#include "glovebox/common/ids.hpp"

namespace glovebox::gateway {
namespace {

constexpr char kSealVersion = 1;
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

const unsigned char* input_of(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* output_of(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

void require(int status) {
  if (status != 1) throw std::runtime_error("OpenSSL failed");
}

// Encrypts and fills `tag`, or decrypts and checks it.
std::optional<std::string> run_gcm(bool encrypt, std::string_view key, std::string_view nonce,
                                   std::string_view owner, std::string_view input, std::string& tag) {
  const Cipher cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  std::string output(input.size(), '\0');
  int count = 0;
  require(EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, input_of(key), input_of(nonce),
                            encrypt ? 1 : 0));
  require(EVP_CipherUpdate(cipher.get(), nullptr, &count, input_of(owner), static_cast<int>(owner.size())));
  require(EVP_CipherUpdate(cipher.get(), output_of(output), &count, input_of(input),
                           static_cast<int>(input.size())));
  if (!encrypt) require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()));
  if (EVP_CipherFinal_ex(cipher.get(), output_of(output) + count, &count) != 1) return std::nullopt;
  if (encrypt) require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()));
  return output;
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr));
}

void Sha256::add(std::string_view bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256::finish() {
  std::string digest(32, '\0');
  require(EVP_DigestFinal_ex(context_.get(), output_of(digest), nullptr));
  return digest;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

bool secrets_equal(std::string_view left, std::string_view right) {
  return CRYPTO_memcmp(sha256(left).data(), sha256(right).data(), 32) == 0;
}

Sealer::Sealer(std::string_view storage_key)
    : key_(sha256("glovebox storage\n" + std::string(storage_key))) {}

std::string Sealer::seal(std::string_view plain, std::string_view owner) const {
  const std::string nonce = random_bytes(kNonceBytes);
  std::string tag(kTagBytes, '\0');
  const auto ciphertext = run_gcm(true, key_, nonce, owner, plain, tag);
  if (!ciphertext) throw std::runtime_error("OpenSSL failed");
  return kSealVersion + nonce + *ciphertext + tag;
}

std::optional<std::string> Sealer::open(std::string_view sealed, std::string_view owner) const {
  constexpr std::size_t kOverhead = 1 + kNonceBytes + kTagBytes;
  if (sealed.size() < kOverhead || sealed.front() != kSealVersion) return std::nullopt;
  std::string tag(sealed.substr(sealed.size() - kTagBytes));
  return run_gcm(false, key_, sealed.substr(1, kNonceBytes), owner,
                 sealed.substr(1 + kNonceBytes, sealed.size() - kOverhead), tag);
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/config/crypto.hpp"

#include <liboath/oath.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "glovebox/base/error.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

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

void require_oath(int status) {
  if (status != OATH_OK) throw std::runtime_error(std::string("liboath failed: ") + oath_strerror(status));
}

void start_oath() {
  static const int status = oath_init();
  require_oath(status);
}

// Not Boost.URL, which refuses the raw spaces and brackets that sites put in these URLs.
std::string seed_in_url(std::string_view url) {
  std::string seed;
  for (const std::string_view pair : split(url.substr(url.find('?') + 1), '&')) {
    if (pair.starts_with("secret=")) seed = replace_all(pair.substr(7), "%3d", "");
    const bool sets_method =
        pair.starts_with("algorithm=") || pair.starts_with("digits=") || pair.starts_with("period=");
    if (sets_method && pair != "algorithm=sha1" && pair != "digits=6" && pair != "period=30")
      throw invalid_request("only codes of 6 digits, SHA-1 and 30 seconds can be made.");
  }
  return seed;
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
  // EVP_sha256() would look the algorithm up each time, which costs more than a token's digest.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  require(EVP_DigestInit_ex(context_.get(), algorithm, nullptr));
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

std::string parse_totp_seed(std::string_view text) {
  constexpr std::string_view kDigits = "abcdefghijklmnopqrstuvwxyz234567";
  std::string spelled = to_lower(trim(text));
  if (spelled.starts_with("otpauth://totp/")) spelled = seed_in_url(spelled);
  std::erase_if(spelled, [](char byte) { return byte == ' ' || byte == '-' || byte == '='; });
  if (spelled.size() < 16 || spelled.find_first_not_of(kDigits) != std::string::npos)
    throw invalid_request("a seed is 16 or more of the letters A to Z and the digits 2 to 7.");
  // liboath refuses digits that end in the middle of a byte, so zeros fill the last group and are cut off.
  const std::size_t seed_bytes = spelled.size() * 5 / 8;
  spelled.resize((spelled.size() + 7) / 8 * 8, 'a');
  start_oath();
  char* decoded = nullptr;
  require_oath(oath_base32_decode(spelled.data(), spelled.size(), &decoded, nullptr));
  const std::unique_ptr<char, void (*)(void*)> owned(decoded, std::free);
  return {decoded, seed_bytes};
}

std::string totp_code(std::string_view seed, std::int64_t unix_ms) {
  constexpr unsigned kCodeDigits = 6;
  std::array<char, kCodeDigits + 1> code{};
  start_oath();
  require_oath(oath_totp_generate(seed.data(), seed.size(), unix_ms / 1000, OATH_TOTP_DEFAULT_TIME_STEP_SIZE,
                                  OATH_TOTP_DEFAULT_START_TIME, kCodeDigits, code.data()));
  return code.data();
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

std::string Sealer::digest(std::string_view bytes) const {
  return hmac_sha256(sha256("glovebox digest\n" + key_), bytes);
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string code(32, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), input_of(bytes), bytes.size(),
           output_of(code), nullptr) == nullptr)
    throw std::runtime_error("OpenSSL failed");
  return code;
}

}  // namespace glovebox::gateway

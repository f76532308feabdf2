#include "glovebox/net/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "../socket_state.hpp"
#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::net {
namespace asio = boost::asio;

namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

constexpr std::string_view kAnswerToPlainHttp =
    "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: 47\r\nConnection: close\r\n\r\n"
    "This port speaks TLS. Use https:// in the URL.\n";

// A server's handshake happens within the first reads and writes, and so within their deadlines.
class TlsLayer final : public Layer {
 public:
  TlsLayer(SSL_CTX* context, int descriptor) : tls_(SSL_new(context), SSL_free) {
    if (!tls_ || SSL_set_fd(tls_.get(), descriptor) != 1)
      throw Error(ErrorCode::kIoError, "Cannot begin TLS");
    (SSL_is_server(tls_.get()) == 1 ? SSL_set_accept_state : SSL_set_connect_state)(tls_.get());
  }

  Transfer shake_hands() {
    ERR_clear_error();
    return SSL_do_handshake(tls_.get()) == 1 ? Transfer() : failure();
  }
  [[nodiscard]] bool has_refused_peer() const { return SSL_get_verify_result(tls_.get()) != X509_V_OK; }

  Transfer read(asio::mutable_buffer block, bool only_peeks) override {
    return attempt(only_peeks ? SSL_peek_ex : SSL_read_ex, block);
  }
  Transfer write(asio::const_buffer bytes) override { return attempt(SSL_write_ex, bytes); }
  [[nodiscard]] bool has_unread() const override { return SSL_pending(tls_.get()) > 0; }

  void send_close_notify() override {
    if (!is_broken_) SSL_shutdown(tls_.get());
    ERR_clear_error();
  }

 private:
  template <typename Function, typename Buffer>
  Transfer attempt(Function function, Buffer buffer) {
    if (is_broken_) return {.problem = asio::error::connection_aborted};
    std::size_t bytes = 0;
    // The queue of errors is the thread's, and libcurl shares it.
    ERR_clear_error();
    if (buffer.size() == 0 || function(tls_.get(), buffer.data(), buffer.size(), &bytes) == 1) return {bytes};
    return failure();
  }

  Transfer failure() {
    const int cause = SSL_get_error(tls_.get(), 0);
    if (cause == SSL_ERROR_WANT_READ) return {0, asio::error::would_block, NativeSocket::wait_read};
    if (cause == SSL_ERROR_WANT_WRITE) return {0, asio::error::would_block, NativeSocket::wait_write};
    if (cause == SSL_ERROR_ZERO_RETURN) return {.problem = asio::error::eof};
    if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) answer_plain_http();
    ERR_clear_error();
    is_broken_ = true;
    return {.problem = asio::error::connection_aborted};
  }

  // Closing with bytes unread would reset the connection before the answer is read.
  void answer_plain_http() const {
    std::array<char, 16384> request;
    std::ignore = ::read(SSL_get_fd(tls_.get()), request.data(), request.size());
    std::ignore = ::write(SSL_get_fd(tls_.get()), kAnswerToPlainHttp.data(), kAnswerToPlainHttp.size());
  }

  Owned<SSL> tls_;
  bool is_broken_ = false;
};

void require(bool holds, const std::string& otherwise) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  if (!holds)
    throw invalid_request(otherwise + (reason == nullptr ? "" : std::string(" (") + reason + ")") + ".");
}

Owned<BIO> reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// OpenSSL would otherwise ask at the terminal.
int give_no_password(char* /*buffer*/, int /*size*/, int /*writes*/, void* /*data*/) {
  return -1;
}

void configure_streams(SSL_CTX* context) {
  // HTTP has its own way to show that a message is cut short.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
}

std::string text_of(const Owned<BIO>& memory) {
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

std::string fingerprint_of_certificate(const X509* certificate) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (X509_digest(certificate, EVP_sha256(), digest.data(), &size) != 1) return "";
  return to_hex(std::string(digest.begin(), digest.begin() + size));
}

int check_pin(X509_STORE_CTX* chain, void* wanted) {
  const std::string shown = fingerprint_of_certificate(X509_STORE_CTX_get0_cert(chain));
  if (!shown.empty() && shown == *static_cast<const std::string*>(wanted)) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
  return 0;
}

}  // namespace

TlsIdentity::TlsIdentity(const std::string& certificates, const std::string& key)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  require(context != nullptr, "TLS is not available");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  configure_streams(context);

  const auto chain = reader_of(certificates);
  const auto next = [&chain] {
    return Owned<X509>(PEM_read_bio_X509(chain.get(), nullptr, give_no_password, nullptr), X509_free);
  };
  const auto own = next();
  require(own != nullptr, "The certificate is not PEM, which starts with -----BEGIN CERTIFICATE-----");
  require(SSL_CTX_use_certificate(context, own.get()) == 1, "The certificate cannot be used");
  while (const auto issuer = next())
    require(SSL_CTX_add1_chain_cert(context, issuer.get()) == 1, "A certificate of the chain cannot be used");
  require(ERR_GET_REASON(ERR_peek_error()) == PEM_R_NO_START_LINE, "A certificate of the chain is damaged");

  const Owned<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, give_no_password, nullptr), EVP_PKEY_free);
  require(secret != nullptr, "The key is not a PEM private key, or it has a password");
  require(X509_check_private_key(own.get(), secret.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, secret.get()) == 1,
          "The key is not that of the file's first certificate");

  std::tm expiry{};
  ASN1_TIME_to_tm(X509_get0_notAfter(own.get()), &expiry);
  expires_ms_ = std::int64_t{1000} * ::timegm(&expiry);
}

TlsIdentity TlsIdentity::make_up() {
  constexpr long kTenYears = 10L * 365 * 86400;
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> own(X509_new(), X509_free);
  const Owned<BIO> certificate_text(BIO_new(BIO_s_mem()), BIO_free_all);
  const Owned<BIO> key_text(BIO_new(BIO_s_mem()), BIO_free_all);
  const auto* name = reinterpret_cast<const unsigned char*>("glovebox");
  require(
      key && own && certificate_text && key_text &&
          ASN1_INTEGER_set(X509_get_serialNumber(own.get()), 1) == 1 &&
          X509_gmtime_adj(X509_getm_notBefore(own.get()), 0) != nullptr &&
          X509_gmtime_adj(X509_getm_notAfter(own.get()), kTenYears) != nullptr &&
          X509_NAME_add_entry_by_txt(X509_get_subject_name(own.get()), "CN", MBSTRING_ASC, name, -1, -1, 0) ==
              1 &&
          X509_set_issuer_name(own.get(), X509_get_subject_name(own.get())) == 1 &&
          X509_set_pubkey(own.get(), key.get()) == 1 && X509_sign(own.get(), key.get(), EVP_sha256()) > 0 &&
          PEM_write_bio_X509(certificate_text.get(), own.get()) == 1 &&
          PEM_write_bio_PrivateKey(key_text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
      "A certificate could not be made");
  TlsIdentity identity(text_of(certificate_text), text_of(key_text));
  SSL_CTX_set_num_tickets(identity.context_.get(), 0);  // a TlsPin resumes no session
  return identity;
}

std::string TlsIdentity::fingerprint() const {
  return fingerprint_of_certificate(SSL_CTX_get0_certificate(context_.get()));
}

void TlsIdentity::secure(const Socket& socket) const {
  socket.state().layer = std::make_unique<TlsLayer>(context_.get(), socket.state().native.native_handle());
}

TlsPin::TlsPin(std::string fingerprint)
    : fingerprint_(std::move(fingerprint)), context_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free) {
  require(context_ != nullptr, "TLS is not available");
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_3_VERSION);
  configure_streams(context_.get());
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context_.get(), check_pin, &fingerprint_);
}

// The handshake ends before the socket is used. Left to the first read and write, the reader could consume
// the handshake bytes that the writer is waiting for.
Task<> TlsPin::secure(Socket socket, Deadline deadline) const {
  auto layer = std::make_unique<TlsLayer>(context_.get(), socket.state().native.native_handle());
  Timer limit(socket.executor());
  limit.set(deadline, [&socket] { socket.close(); });
  for (Transfer step = layer->shake_hands(); step.problem; step = layer->shake_hands()) {
    if (layer->has_refused_peer())
      throw Error(ErrorCode::kIoError, "The server showed another certificate than the one expected");
    if (step.problem != asio::error::would_block)
      throw Error(ErrorCode::kIoError, "The TLS handshake failed");
    boost::system::error_code closed;
    co_await socket.state().native.async_wait(step.wait, asio::redirect_error(asio::use_awaitable, closed));
    if (closed || !socket.state().native.is_open())
      throw Error(ErrorCode::kIoError, "The TLS handshake timed out");
  }
  socket.state().layer = std::move(layer);
}

}  // namespace glovebox::net

#include "glovebox/gateway/access/key_ring.hpp"

#include <algorithm>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {
namespace {

std::string new_key_secret() {
  return "gbx_" + to_hex(random_bytes(32));
}

}  // namespace

// A key has 256 random bits, so a slow hash would add nothing.
std::string hash_of_key(std::string_view secret) {
  return to_hex(sha256(secret));
}

// The id is not repeated, as it may be a key that was sent by mistake.
Error no_such_key() {
  return {ErrorCode::kNotFound, "There is no key with this key_id. GET /api/keys lists them."};
}

KeyRing::KeyRing(KeyStore& store, std::string_view owner_key) : store_(store) {
  add({.key_id = std::string(kOwnerKeyId),
       .terms = {.name = "owner", .grants = Grants::all()},
       .hash = hash_of_key(owner_key)});
}

Task<std::vector<std::shared_ptr<const Key>>> KeyRing::load() {
  const auto locked = co_await changing_.lock();
  const std::vector<KeyRecord> records = co_await store_.load();
  auto unseen = by_id_;
  unseen.erase(std::string(kOwnerKeyId));
  for (const KeyRecord& record : records) {
    const auto known = unseen.extract(record.key_id);
    if (!known) {
      add({record.key_id, record.terms.get<KeyTerms>(), record.number, record.created_ms, record.hash,
           record.previous_hash, record.previous_until_ms});
    } else if (known.mapped()->hash != record.hash) {
      set_hashes(known.mapped(), record);
    }
  }
  std::vector<std::shared_ptr<const Key>> revoked;
  for (const auto& [key_id, key] : unseen) {
    forget(*key);
    revoked.push_back(key);
  }
  co_return revoked;
}

std::shared_ptr<const Key> KeyRing::find(const std::string& key_id) const {
  const auto found = by_id_.find(key_id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::shared_ptr<const Key> KeyRing::find_by_hash(const std::string& hash) const {
  const auto found = by_hash_.find(hash);
  return found == by_hash_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const Key>> KeyRing::list(std::int64_t before, int limit) const {
  std::vector<std::shared_ptr<const Key>> keys;
  for (const auto& [key_id, key] : by_id_) {
    if (key_id != kOwnerKeyId && key->number < before) keys.push_back(key);
  }
  std::ranges::sort(keys, std::greater(), &Key::number);
  keys.resize(std::min(keys.size(), static_cast<std::size_t>(limit)));
  return keys;
}

void KeyRing::replace_owner_key(std::string_view secret) {
  const auto owner = require(std::string(kOwnerKeyId));
  by_hash_.erase(std::exchange(owner->hash, hash_of_key(secret)));
  by_hash_[owner->hash] = owner;
  owner->changed.notify();
}

void KeyRing::end_tokens() {
  for (const auto& [key_id, key] : by_id_) {
    ++key->token_generation;
    key->changed.notify();
  }
}

Task<IssuedKey> KeyRing::create(KeyTerms terms) {
  if (by_id_.size() > kMaxKeys)
    throw Error(ErrorCode::kConflict, "There are 100,000 keys. Revoke some, or use tokens.");
  const std::string secret = new_key_secret();
  const KeyRecord record{
      .key_id = new_id("key"), .terms = terms, .created_ms = now_ms(), .hash = hash_of_key(secret)};
  const auto locked = co_await changing_.lock();
  const std::int64_t number = co_await store_.add(record);
  add({record.key_id, std::move(terms), number, record.created_ms, record.hash});
  co_return IssuedKey{find(record.key_id), secret};
}

Task<IssuedKey> KeyRing::rotate(std::string key_id, Duration overlap) {
  const std::string secret = new_key_secret();
  const std::int64_t until_ms =
      now_ms() + std::chrono::duration_cast<std::chrono::milliseconds>(overlap).count();
  const auto locked = co_await changing_.lock();
  co_await store_.rotate(key_id, hash_of_key(secret), until_ms);
  const auto key = require(key_id);
  set_hashes(key, {.hash = hash_of_key(secret), .previous_hash = key->hash, .previous_until_ms = until_ms});
  co_return IssuedKey{key, secret};
}

Task<> KeyRing::revoke(std::string key_id) {
  const auto locked = co_await changing_.lock();
  co_await store_.erase(key_id);
  forget(*require(key_id));
}

void KeyRing::set_hashes(const std::shared_ptr<Key>& key, const KeyRecord& record) {
  by_hash_.erase(std::exchange(key->hash, record.hash));
  by_hash_.erase(std::exchange(key->previous_hash, record.previous_hash));
  key->previous_until_ms = record.previous_until_ms;
  by_hash_[key->hash] = by_hash_[key->previous_hash] = key;
  key->changed.notify();
}

void KeyRing::forget(Key& key) {
  key.revoked = true;
  by_hash_.erase(key.hash);
  by_hash_.erase(key.previous_hash);
  by_id_.erase(key.key_id);
}

void KeyRing::add(Key key) {
  const auto shared = std::make_shared<Key>(std::move(key));
  by_id_[shared->key_id] = by_hash_[shared->hash] = shared;
  if (!shared->previous_hash.empty()) by_hash_[shared->previous_hash] = shared;
}

std::shared_ptr<Key> KeyRing::require(const std::string& key_id) const {
  const auto found = by_id_.find(key_id);
  if (found == by_id_.end()) throw no_such_key();
  return found->second;
}

}  // namespace glovebox::gateway

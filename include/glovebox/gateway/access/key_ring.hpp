#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "glovebox/gateway/access/key.hpp"
#include "glovebox/gateway/store/key_store.hpp"

namespace glovebox::gateway {

// A key that was just made or rotated. Its secret cannot be had again.
struct IssuedKey {
  std::shared_ptr<const Key> key;
  std::string secret;  // only its hash is kept
};

// Every key, in memory. A change is stored before it takes effect.
class KeyRing {
 public:
  static constexpr std::size_t kMaxKeys = 100000;

  KeyRing(KeyStore& store, std::string_view owner_key);
  // Takes up what is stored, with other replicas' changes. Gives the keys that those revoked, which are to be
  // ended as after revoke().
  Task<std::vector<std::shared_ptr<const Key>>> load();

  // Null if there is none. These two also find the owner key, which list() leaves out.
  [[nodiscard]] std::shared_ptr<const Key> find(const std::string& key_id) const;
  [[nodiscard]] std::shared_ptr<const Key> find_by_hash(const std::string& hash) const;
  // Newest first, from below the number `before`.
  [[nodiscard]] std::vector<std::shared_ptr<const Key>> list(std::int64_t before, int limit) const;

  // The old secret signs nobody in from now on, and its streams and sockets end. Its turns go on.
  void replace_owner_key(std::string_view secret);
  // The same for every token that has signed in so far.
  void end_tokens();

  Task<IssuedKey> create(KeyTerms terms);
  // These two throw not_found.
  Task<IssuedKey> rotate(std::string key_id, Duration overlap);
  // Notify the key's `changed` only after ending its turns, so that its streams still carry their "done".
  Task<> revoke(std::string key_id);

 private:
  void add(Key key);
  void set_hashes(const std::shared_ptr<Key>& key, const KeyRecord& record);
  void forget(Key& key);
  [[nodiscard]] std::shared_ptr<Key> require(const std::string& key_id) const;

  KeyStore& store_;
  Mutex changing_;
  std::map<std::string, std::shared_ptr<Key>> by_id_;
  std::map<std::string, std::shared_ptr<Key>> by_hash_;
};

Error no_such_key();
std::string hash_of_key(std::string_view secret);

}  // namespace glovebox::gateway

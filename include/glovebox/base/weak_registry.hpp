#pragma once

#include <map>
#include <memory>
#include <vector>

namespace glovebox {

// Holds at most one T for a key, and forgets it when its last shared_ptr goes. A T may outlive the registry.
template <typename Key, typename T>
class WeakRegistry {
 public:
  [[nodiscard]] std::shared_ptr<T> find(const Key& key) const {
    const auto found = entries_->find(key);
    return found == entries_->end() ? nullptr : found->second.lock();
  }

  template <typename... Arguments>
  std::shared_ptr<T> find_or_make(const Key& key, Arguments&&... arguments) {
    if (auto existing = find(key)) return existing;
    const std::shared_ptr<T> made(new T(std::forward<Arguments>(arguments)...),
                                  [entries = entries_, key](T* gone) {
                                    entries->erase(key);
                                    delete gone;
                                  });
    (*entries_)[key] = made;
    return made;
  }

  [[nodiscard]] std::vector<std::shared_ptr<T>> all() const {
    std::vector<std::shared_ptr<T>> live;
    for (const auto& entry : *entries_) live.push_back(entry.second.lock());
    return live;
  }

  [[nodiscard]] std::vector<Key> keys() const {
    std::vector<Key> live;
    for (const auto& entry : *entries_) live.push_back(entry.first);
    return live;
  }

 private:
  using Entries = std::map<Key, std::weak_ptr<T>>;
  std::shared_ptr<Entries> entries_ = std::make_shared<Entries>();
};

}  // namespace glovebox

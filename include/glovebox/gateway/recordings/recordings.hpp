#pragma once

#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/store/recording_store.hpp"

namespace glovebox::gateway {

class Embeddings;

// Callers' recordings, and which of them are near an intent that has none.
class Recordings {
 public:
  static constexpr int kMostCompared = 100;
  static constexpr std::size_t kMostOffered = 3;

  // Without embeddings, or when they fail, nearness is by shared words.
  Recordings(RecordingStore& store, Embeddings* embeddings) : store_(store), embeddings_(embeddings) {}

  [[nodiscard]] RecordingStore& store() const { return store_; }
  // Of this caller and site, the nearest first: each with "recording_id", "pattern" and "script".
  Task<Json> near(RecordingKey key, Caller caller);

 private:
  RecordingStore& store_;
  Embeddings* embeddings_;
};

// From 0 to 1 for each text after the first: the cosine of their words with the first's, where a word that
// many of them have counts for less.
std::vector<double> nearness_by_words(const std::vector<std::string>& texts);

}  // namespace glovebox::gateway

#pragma once

#include <map>

#include "glovebox/gateway/access/ledger.hpp"
#include "glovebox/gateway/models/providers.hpp"

namespace glovebox::gateway {

// Asks [model] embeddings, on the caller's budget. It remembers each caller's vectors for a while.
class Embeddings {
 public:
  Embeddings(Providers& providers, const Config& config, Ledger& ledger)
      : providers_(providers), config_(config), ledger_(ledger) {}

  // The cosine of each text after the first with the first. Empty if there is no such model, the caller may
  // not use it, or it fails.
  Task<std::vector<double>> nearness(std::vector<std::string> texts, Caller caller);

 private:
  using Vector = std::vector<float>;

  Task<std::vector<Vector>> fetch(std::vector<std::string> texts, Caller caller);

  Providers& providers_;
  const Config& config_;
  Ledger& ledger_;
  std::map<std::pair<CallerId, std::string>, Vector> known_;
  std::size_t known_bytes_ = 0;
};

}  // namespace glovebox::gateway

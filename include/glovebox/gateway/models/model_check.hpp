#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/models/model_proxy.hpp"

namespace glovebox::gateway {

// What came of trying one model.
struct ModelFinding {
  // kUntried: it has no key, and no call was made.
  enum class Verdict : std::uint8_t { kWorks, kFails, kUntried };

  ModelName model;
  Verdict verdict = Verdict::kFails;
  std::string message;  // with the cure, and with what was spent
  Usage usage;
};

// Tries the default model and each fallback as a turn would use them: one small call with a tool, and a
// second with its result. The calls are the caller's, within its budgets.
class ModelCheck {
 public:
  ModelCheck(ModelProxy& proxy, const Providers& providers, const Config& config)
      : proxy_(proxy), providers_(providers), config_(config) {}

  Task<std::vector<ModelFinding>> run(Caller caller, std::stop_token stop);

 private:
  Task<ModelFinding> try_model(ModelName model, Caller caller, std::stop_token stop);

  ModelProxy& proxy_;
  const Providers& providers_;
  const Config& config_;
};

}  // namespace glovebox::gateway

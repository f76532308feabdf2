#pragma once

#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/models/openai.hpp"

namespace glovebox::gateway {

// A sandbox's request to the model that may be sent on.
class ModelRequest {
 public:
  // Throws not_granted for another model, more output than allowed, anything that would make the provider
  // fetch from the web, and anything whose cost has no known bound.
  ModelRequest(std::string_view body, const std::vector<ModelName>& models, const Config& config);

  [[nodiscard]] const ModelName& model() const { return model_; }
  [[nodiscard]] bool has_images() const { return has_images_; }
  [[nodiscard]] std::int64_t max_tokens() const { return max_tokens_; }
  // No text takes more tokens than it has bytes, and an image has a fixed most.
  [[nodiscard]] std::int64_t most_input_tokens() const { return most_input_tokens_; }
  // Written out again, so that the provider cannot read a repeated key another way.
  [[nodiscard]] std::string body_with(std::int64_t max_tokens) const;
  [[nodiscard]] std::string openai_body_with(std::int64_t max_tokens, const OpenAiQuirks& quirks) const;

 private:
  ModelName model_;
  bool has_images_ = false;
  std::string other_fields_;
  std::int64_t max_tokens_ = 0;
  std::int64_t most_input_tokens_ = 0;
};

Error not_passed_on(const std::string& what);

}  // namespace glovebox::gateway

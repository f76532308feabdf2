#pragma once

#include <functional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// A sandbox's request in the Messages API, once it has been vetted: it is for one of the session's models,
// and its cost has a known bound.
class ModelRequest {
 public:
  // Throws not_granted for another model, more output than allowed, anything that would make the provider
  // fetch from the web, and anything whose cost has no known bound.
  ModelRequest(std::string_view body, const std::vector<ModelName>& models, const Config& config);

  [[nodiscard]] const ModelName& model() const { return model_; }
  // Marks the echoes of this model's replies. The request holds no others.
  [[nodiscard]] const std::string& origin() const { return origin_; }
  // Empty for the model's default.
  [[nodiscard]] const std::string& effort() const { return effort_; }
  [[nodiscard]] bool has_images() const { return has_images_; }
  [[nodiscard]] std::int64_t max_tokens() const { return max_tokens_; }
  // An upper bound: a token for each byte of text, and the most that an image can take for each image.
  [[nodiscard]] std::int64_t most_input_tokens() const { return most_input_tokens_; }
  // The JSON is written anew from what was vetted, so a repeated key cannot smuggle in another value.
  [[nodiscard]] std::string body_with(std::int64_t max_tokens) const;

 private:
  ModelName model_;
  std::string origin_;
  std::string effort_;
  bool has_images_ = false;
  std::string other_fields_;
  std::int64_t max_tokens_ = 0;
  std::int64_t most_input_tokens_ = 0;
};

// The not_granted error for something that a sandbox may not ask of a model.
Error not_passed_on(const std::string& what);

// Puts a note for the model in the place of each image in a request's JSON.
void leave_out_images(Json& request);

}  // namespace glovebox::gateway

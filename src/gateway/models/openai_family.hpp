#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "glovebox/gateway/models/dialect.hpp"

// What the dialects for OpenAI's two APIs share.
namespace glovebox::gateway {

// The key, the errors, and two quirks: a model that takes no images, and a server that lacks an optional
// field, whose name is then the quirk.
class OpenAiFamily : public Dialect {
 public:
  [[nodiscard]] ProviderError error(ProviderError given) const final;
  [[nodiscard]] std::optional<std::string> quirk_in(const ProviderError& given,
                                                    const ModelCall& call) const override;
  void add_key(net::Headers& headers, const std::string& key) const final;
  [[nodiscard]] bool is_key_optional() const final { return true; }

 protected:
  // The engine's request, without what the model cannot take.
  static Json engines_request(const ModelCall& call);
  // The translated one as text, without the optional fields that the server lacks.
  static std::string body_of(Json translated, const Quirks& quirks);
};

// The "error" object of the Messages API, whatever the server sent.
Json from_openai_error(int status, std::string_view body);

// The text of a message, a system prompt or a result, with a blank line between blocks.
std::string paragraphs_in(const Json& content);
// These APIs have no flag for a failure, so the words say it.
std::string text_of_result(const Json& tool_result);
// The payload of a message's echo, or null.
Json echoed_in(const Json& content);

// The ids of one request's calls. A call goes back under the id that the server gave it, unless that is
// missing or an earlier call had it too.
class CallIds {
 public:
  std::string add(const Json& tool_use, std::string servers_id);
  [[nodiscard]] std::string of_result(const Json& tool_result) const;

 private:
  std::map<std::string, std::string> sent_;  // by our id
  std::set<std::string> taken_;
};

}  // namespace glovebox::gateway

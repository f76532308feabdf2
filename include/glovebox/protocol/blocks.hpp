#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "glovebox/base/json.hpp"

// The content blocks of the Messages API, in which every history is kept, whichever API its model speaks.
namespace glovebox {

Json blocks_of_type(const Json& content, std::string_view type);
// Its text blocks, joined.
std::string text_in(const Json& content);
// The API sends blank text blocks, but refuses to take them back.
Json without_blank_text(Json content);
bool is_thinking(const Json& block);

// Calls the function for each image in the messages, and in their results.
void visit_images(Json& messages, const std::function<void(Json& image)>& visit);
std::string data_url_of(const Json& image);
// The text and the images, as parts of an item of OpenAI's Responses API.
Json responses_parts_of(const Json& content);

// What a provider with another API wants back with a reply: reasoning, signatures and its own ids. It travels
// as a redacted_thinking block, which an engine keeps without reading it. `origin` names the model that made
// it, and no other gets it.
struct Echo {
  std::string origin;
  Json payload;
};

Json echo_block(const Echo& echo);
bool is_echo(const Json& block);
// An empty one for a block that is no echo, or a damaged one.
Echo echo_in(const Json& block);

}  // namespace glovebox

#pragma once

#include <functional>

#include "glovebox/protocol/turn.hpp"

// A step's texts, where ${NAME} stands for a value and $${ for those two characters. Each function throws
// invalid_request for a ${ that is not closed.
namespace glovebox::gateway {

using ValueOf = std::function<Json(const std::string& reference)>;

std::string fill_text(std::string_view text, const ValueOf& value_of);
// Values are percent-encoded, unless one is the whole address.
std::string fill_url(std::string_view text, const ValueOf& value_of);
// Sets the spec's intent, with the values as its data. True and false become words, so that each has its own
// recording.
void fill_intent(std::string_view text, const ValueOf& value_of, TurnSpec& spec);
// So that none of it is taken for a reference.
std::string escape_references(std::string_view text);

}  // namespace glovebox::gateway

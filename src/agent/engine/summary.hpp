#pragma once

#include <string>

#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// The "system" and "messages" of a request for a summary of these messages, as JSON text. The history goes in
// as plain text of about `history_bytes`, so the request needs no tools and no signatures, and is the same
// for every engine and provider.
std::string summary_request(const Json& messages, std::size_t history_bytes, std::size_t summary_bytes);

}  // namespace glovebox::agent

#pragma once

#include <string_view>

namespace glovebox::agent {

// The modules of script/ as one expression, whose value is the script's entry points. It is a JSON string.
std::string_view quoted_page_script();

}  // namespace glovebox::agent

#pragma once

#include <string>

namespace glovebox::agent {

// The modules of script/ as one expression, whose value is the script's entry points.
const std::string& page_script();

}  // namespace glovebox::agent

#pragma once

#include <filesystem>

#include "glovebox/base/async.hpp"

namespace glovebox::agent {

// Makes the Chromium that starts with this home folder trust the certificates in PEM text as authorities.
Task<> trust_certificates(Executor executor, std::string text, std::filesystem::path home);

}  // namespace glovebox::agent

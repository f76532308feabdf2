#pragma once

#include <filesystem>

#include "glovebox/common/async.hpp"

namespace glovebox::agent {

// Makes the Chromium that starts with this home folder trust the certificates in a PEM file as authorities.
Task<> trust_certificates(Executor executor, std::filesystem::path pem_file, std::filesystem::path home);

}  // namespace glovebox::agent

#pragma once

#include "parts.hpp"

namespace glovebox::gateway {

// Erases what is past [storage] retention_s, and the blobs that nothing names, until it is stopped.
Task<> keep_house(Parts& parts, std::stop_token stop);

// Measures the loop's lag and the database's queue for the metrics, until the stop.
Task<> watch_load(const Storage& storage, std::stop_token stop);

}  // namespace glovebox::gateway

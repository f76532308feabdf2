#pragma once

#include <functional>
#include <ostream>

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// Runs the gateway until SIGTERM or SIGINT. Throws an Error if it cannot start.
void serve(const Config& config, const Environment& environment);

// Checks all that a gateway needs, and prints each finding with its cure. False if any is a fault.
// It changes nothing, and may run beside a gateway on the same data folder.
bool doctor(const std::function<Config()>& read_config, const Environment& environment, std::ostream& out);

// Copies the data folder, which a gateway may be using, to a new folder. If it throws, no copy is left.
void backup(const Config& config, const std::filesystem::path& destination, bool with_secrets,
            std::ostream& out);

// Copies a stopped gateway's data folder into the config's PostgreSQL and its place for files, and checks the
// copy. The folder's data stays as it is. If it throws, the database stays empty.
void migrate(Config config, const Environment& environment, const std::filesystem::path& source,
             std::ostream& out);

}  // namespace glovebox::gateway

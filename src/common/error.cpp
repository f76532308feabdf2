#include "glovebox/common/error.hpp"

#include <cerrno>
#include <system_error>

namespace glovebox {

Error errno_error(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return {"io_error", std::string(action) + ": " + cause};
}

}  // namespace glovebox

#include "glovebox/base/ids.hpp"

#include <unistd.h>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0) throw errno_error("Cannot get random bytes");
  return bytes;
}

std::string new_id(std::string_view prefix) {
  return std::string(prefix) + "_" + to_hex(random_bytes(12));
}

}  // namespace glovebox

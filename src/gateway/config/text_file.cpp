#include "glovebox/common/error.hpp"
#include "glovebox/common/files.hpp"
#include "glovebox/common/saved_text.hpp"
#include "glovebox/common/text.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

std::string read_text_file(const std::filesystem::path& path) {
  const auto text = decode_saved_text(read_file(path));
  if (!text) throw Error("invalid_config", path.string() + " is not valid UTF-16. Save it as UTF-8.");
  return replace_all(replace_all(*text, "\r\n", "\n"), "\r", "\n");
}

}  // namespace glovebox::gateway

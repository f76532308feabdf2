#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

std::string read_text_file(const std::filesystem::path& path) {
  const auto text = decode_saved_text(read_file(path));
  if (!text)
    throw Error(ErrorCode::kInvalidConfig, path.string() + " is not valid UTF-16. Save it as UTF-8.");
  return replace_all(replace_all(*text, "\r\n", "\n"), "\r", "\n");
}

}  // namespace glovebox::gateway

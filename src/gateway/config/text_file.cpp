#include <iconv.h>

#include "glovebox/common/error.hpp"
#include "glovebox/common/files.hpp"
#include "glovebox/common/text.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

std::string read_text_file(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  if (bytes.starts_with(kByteOrderMark)) return bytes.substr(kByteOrderMark.size());
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;

  std::string text(bytes.size() * 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &input, &input_left, &output, &output_left);
  ::iconv_close(converter);
  if (input_left > 0)
    throw Error("invalid_config", path.string() + " is not valid UTF-16. Save it as UTF-8.");
  text.resize(text.size() - output_left);
  return text;
}

}  // namespace glovebox::gateway

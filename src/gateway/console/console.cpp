#include "glovebox/gateway/console/console.hpp"

#include <map>

#include "embedded/kConsoleFiles.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::string_view kStaticPath = "/static/";

// Trusted Types with no policy: no string can become markup or a script.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

std::map<std::string_view, std::string_view> read_files() {
  std::map<std::string_view, std::string_view> files;
  for (const std::string_view file : split(embedded::kConsoleFiles.substr(1), '\f'))
    files[file.substr(0, file.find('\n'))] = file.substr(file.find('\n') + 1);
  return files;
}

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<net::HttpResponse> console_file(std::string_view path) {
  static const auto files = read_files();
  if (path != "/" && (!path.starts_with(kStaticPath) || path.ends_with(".html"))) return std::nullopt;
  const auto file = files.find(path == "/" ? "console/index.html" : path.substr(kStaticPath.size()));
  if (file == files.end()) return std::nullopt;
  net::HttpResponse response{.body = std::string(file->second)};
  response.headers.add("Content-Type", type_of(file->first));
  response.headers.add("Content-Security-Policy", kContentPolicy);
  response.headers.add("Cross-Origin-Opener-Policy", "same-origin");
  return response;
}

}  // namespace glovebox::gateway

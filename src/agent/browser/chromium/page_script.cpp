#include "agent/browser/chromium/page_script.hpp"

#include "embedded/page_script.hpp"
#include "glovebox/common/text.hpp"

namespace glovebox::agent {
namespace {

// The script's modules share no names, so without their imports and exports they form one scope.
std::string script_as_expression() {
  std::string joined = "globalThis[Symbol.for('glovebox')] ||= (() => {'use strict';\n";
  bool in_import = false;
  for (std::string_view line : split(embedded::page_script, '\n')) {
    if (in_import || line.starts_with("import ")) {
      in_import = !line.ends_with(';');
      continue;
    }
    if (line.starts_with("export ")) line.remove_prefix(line.find(' '));
    line = trim(line);
    if (!line.starts_with("/*") && !line.starts_with('*') && !line.starts_with("//")) {
      joined.append(line).push_back('\n');
    }
  }
  return joined + "return entryPoints;})()";
}

}  // namespace

const std::string& page_script() {
  static const std::string kScript = script_as_expression();
  return kScript;
}

}  // namespace glovebox::agent

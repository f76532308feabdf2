#include "agent/browser/chromium/page_script.hpp"

#include "embedded/page_script.hpp"

namespace glovebox::agent {

std::string_view quoted_page_script() {
  return embedded::page_script;
}

}  // namespace glovebox::agent

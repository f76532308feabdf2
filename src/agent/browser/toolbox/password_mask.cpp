#include "agent/browser/toolbox/password_mask.hpp"

#include <algorithm>

namespace glovebox::agent {

void PasswordMask::add_field(const std::string& name) {
  constexpr std::size_t kMaxNames = 100;
  if (name.empty() || std::ranges::find(fields_, name) != fields_.end()) return;
  fields_.push_back(name);
  if (fields_.size() > kMaxNames) fields_.pop_front();
}

std::string PasswordMask::apply(std::string text) const {
  for (const std::string& field : fields_) {
    const std::string key = field + "=";
    for (auto at = text.find(key, 1); at != std::string::npos; at = text.find(key, at + 1)) {
      if (text[at - 1] != '?' && text[at - 1] != '&') continue;
      const std::size_t start = at + key.size();
      const std::size_t end = std::min(text.find_first_of("&#\") \n", start), text.size());
      // The mask is one character, so that no result grows past its budget.
      if (end > start) text.replace(start, end - start, "*");
    }
  }
  return text;
}

}  // namespace glovebox::agent

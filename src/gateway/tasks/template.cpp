#include "glovebox/gateway/tasks/template.hpp"

#include <re2/re2.h>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"
#include "glovebox/gateway/tasks/parameters.hpp"

namespace glovebox::gateway {
namespace {

using Rewrite = std::function<std::string(const std::string&)>;

std::string rewrite_template(std::string_view text, const Rewrite& literal, const Rewrite& reference) {
  std::string result;
  for (std::size_t at = text.find("${"); at != std::string_view::npos; at = text.find("${")) {
    const bool is_escaped = at > 0 && text[at - 1] == '$';
    const std::size_t end = is_escaped ? at + 1 : text.find('}', at);
    if (end == std::string_view::npos)
      throw invalid_request("a ${ is not closed. For those two characters, write $${.");
    result += literal(std::string(text.substr(0, at)));
    result += is_escaped ? "{" : reference(std::string(trim(text.substr(at + 2, end - at - 2))));
    text.remove_prefix(end + 1);
  }
  return result + literal(std::string(text));
}

std::string unchanged(const std::string& text) {
  return text;
}

// Puts quotes around each address or word that holds a placeholder, as an intent's parameters have.
std::string with_quoted_placeholders(const std::string& unquoted) {
  static const RE2 holder(
      R"((https?://[^\s"]*⟦\d+⟧(?:[^\s"]*[^\s",.;])?|[[:alnum:]]*(?:⟦\d+⟧[[:alnum:]]*)+))");
  std::string text = unquoted;
  RE2::GlobalReplace(&text, holder, R"("\1")");
  return text;
}

}  // namespace

std::string fill_text(std::string_view text, const ValueOf& value_of) {
  return rewrite_template(text, unchanged,
                          [&](const std::string& name) { return value_as_text(value_of(name)); });
}

std::string fill_url(std::string_view text, const ValueOf& value_of) {
  text = trim(text);
  if (text.starts_with("${") && text.find('}') + 1 == text.size()) return fill_text(text, value_of);
  return rewrite_template(text, unchanged, [&](const std::string& name) {
    const std::string value = value_as_text(value_of(name));
    if (value == "." || value == "..")
      throw BadValue(name, quote(value) + " would lead to another folder of the address.");
    return percent_encode(value);
  });
}

void fill_intent(std::string_view text, const ValueOf& value_of, TurnSpec& spec) {
  std::vector<std::string> names;
  spec.data.clear();
  const std::string bare = rewrite_template(text, escape_placeholders, [&](const std::string& name) {
    const Json value = value_of(name);
    if (value.is_boolean()) return to_text(value);
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (index == names.size()) {
      names.push_back(name);
      spec.data.push_back(value_as_text(value));
    }
    return placeholder_for(index);
  });
  if (spec.data.empty()) {
    spec.intent = fill_placeholders(bare, {});
    return;
  }
  // The author's own quotes stay as they are, and all between them is left alone.
  std::string marked;
  std::size_t taken = 0;
  for (const std::string_view enclosed : enclosed_parts_of(bare)) {
    const auto at = static_cast<std::size_t>(enclosed.data() - bare.data());
    marked.append(with_quoted_placeholders(bare.substr(taken, at - taken))).append(enclosed);
    taken = at + enclosed.size();
  }
  marked += with_quoted_placeholders(bare.substr(taken));
  static const RE2 in_address(R"((https?://[^\s"']*⟦\d+)⟧)");
  while (RE2::GlobalReplace(&marked, in_address, R"(\1%⟧)") > 0) {
  }
  spec.marked_intent = marked;
  std::vector<std::string> escaped;
  for (const std::string& value : spec.data) {
    const std::string quoted = to_text(value);
    escaped.push_back(quoted.substr(1, quoted.size() - 2));
  }
  spec.intent = fill_placeholders(quoted_form(pattern_of(marked)), escaped);
}

std::string escape_references(std::string_view text) {
  return replace_all(text, "${", "$${");
}

}  // namespace glovebox::gateway

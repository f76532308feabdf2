#include "glovebox/gateway/models/dialect.hpp"

#include <array>

#include "glovebox/base/text.hpp"

// Every API: its name in the config, and the function in its dialect's file that returns it.
// clang-format off
#define GLOVEBOX_DIALECTS(ROW)        \
  ROW("anthropic", anthropic_dialect) \
  ROW("openai", openai_dialect)       \
  ROW("responses", responses_dialect)
// clang-format on

namespace glovebox::gateway {

#define GLOVEBOX_DECLARE_DIALECT(name, function) const Dialect& function();
GLOVEBOX_DIALECTS(GLOVEBOX_DECLARE_DIALECT)

namespace {

struct DialectRow {
  std::string_view name;
  const Dialect& (*get)();
};

#define GLOVEBOX_DIALECT_ROW(name, function) DialectRow{name, function},
constexpr std::array kDialects = {GLOVEBOX_DIALECTS(GLOVEBOX_DIALECT_ROW)};

}  // namespace

std::vector<std::string_view> dialect_names() {
  std::vector<std::string_view> names;
  names.reserve(kDialects.size());
  for (const DialectRow& row : kDialects) names.push_back(row.name);
  return names;
}

const Dialect& dialect_named(std::string_view name) {
  for (const DialectRow& row : kDialects) {
    if (row.name == name) return row.get();
  }
  throw Error(ErrorCode::kInvalidConfig, "There is no provider API called " + quote(name) + ".");
}

}  // namespace glovebox::gateway

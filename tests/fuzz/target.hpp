#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/error.hpp"

namespace glovebox::fuzz {

// A parser, with what must hold for any input. libFuzzer and the seeded property tests share these.
struct Target {
  std::string name;
  std::vector<std::string> seeds;  // inputs that the parser accepts
  // May throw Error, which is a refusal. Any other exception is a bug.
  void (*check)(std::string_view input);
};

std::vector<Target> common_targets();
std::vector<Target> gateway_targets();
std::vector<Target> task_targets();
std::vector<Target> agent_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const auto& part : {common_targets(), gateway_targets(), task_targets(), agent_targets()})
    targets.insert(targets.end(), part.begin(), part.end());
  return targets;
}

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + property);
}

// Nothing if the parser refuses.
template <typename Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

inline bool accepts(const Target& target, std::string_view input) {
  return unless_refused([&] {
           target.check(input);
           return true;
         })
      .has_value();
}

}  // namespace glovebox::fuzz

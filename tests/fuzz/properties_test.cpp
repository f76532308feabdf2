#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <array>
#include <random>

#include "target.hpp"

// Runs each target on a fixed series of damaged seeds.
namespace glovebox::fuzz {
namespace {

constexpr int kRounds = 1500;
constexpr std::array<std::string_view, 20> kAwkward = {
    "\"", "\\", "%",    "%00", "\n",   "\r",   "..", "/",  ":",     "[",
    "{",  "-1", "null", "1e9", "\xFF", "\xC3", "😀", "[]", "1e999", "9223372036854775807"};

std::string damaged(std::string text, std::mt19937& random) {
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    const std::size_t length = random() % 8;
    switch (random() % 5) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 2:
        text.replace(at, length / 4, kAwkward.at(random() % kAwkward.size()));
        break;
      case 3:
        text.insert(at, text.substr(random() % (text.size() + 1), length));
        break;
      default:
        text.resize(std::max(at, text.size() / 2));
    }
  }
  return text;
}

class Properties : public testing::TestWithParam<std::size_t> {};

}  // namespace

TEST_P(Properties, HoldForDamagedInput) {
  spdlog::set_level(spdlog::level::off);
  const Target target = all_targets().at(GetParam());
  for (const std::string& seed : target.seeds) ASSERT_TRUE(accepts(target, seed)) << seed;
  std::mt19937 random(GetParam());
  for (int round = 0; round < kRounds; ++round) {
    const std::string input = damaged(target.seeds.at(random() % target.seeds.size()), random);
    ASSERT_NO_THROW(accepts(target, input)) << testing::PrintToString(input);
  }
}

INSTANTIATE_TEST_SUITE_P(Parsers, Properties, testing::Range(std::size_t{0}, all_targets().size()),
                         [](const auto& test) { return all_targets().at(test.param).name; });

}  // namespace glovebox::fuzz

#include "gateway/requests/schema_patterns.hpp"

#include <fmt/format.h>

#include "support.hpp"

namespace glovebox::gateway {

TEST(SchemaPatterns, CountsAreTakenUpToWhatTheEngineCanHold) {
  for (const char* pattern : {"^.{0,40000}$", "(a{100}){100}", R"(^[\w.+-]{1,64}@(\.[a-z\d-]{1,63}){1,9}$)"})
    EXPECT_EQ(SchemaPatterns().add(pattern), "") << pattern;
  for (const char* pattern : {"^.{0,65535}$", "(a{1000}){1000}", "(){999999999999}"})
    EXPECT_THAT(std::string(SchemaPatterns().add(pattern)), HasSubstr("too large")) << pattern;
  for (const char* pattern : {"a{2,1}", "a{1", "{1}", "[z-a]", "[a", "(?<=a)"})
    EXPECT_THAT(std::string(SchemaPatterns().add(pattern)), HasSubstr("not a regular")) << pattern;
}

TEST(SchemaPatterns, OnlySoManyClassesAreCompiledAndEachOnce) {
  SchemaPatterns patterns;
  for (int number = 0; number < 51; ++number)
    ASSERT_EQ(patterns.add(fmt::format(R"([a{0}][b{0}][c{0}][d{0}][e{0}]\d\d\d\d)", number)), "");
  EXPECT_THAT(std::string(patterns.add("[f]")), HasSubstr("256 different classes"));
}

}  // namespace glovebox::gateway

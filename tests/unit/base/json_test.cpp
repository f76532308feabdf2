#include "support.hpp"

namespace glovebox {

TEST(Json, DepthCountsBracketsOutsideStringsOnly) {
  EXPECT_EQ(parse_json(R"(["\"[[[[", ["\\"]])", 2).size(), 2);
  EXPECT_THAT(error_of([] { parse_json(R"(["\\", [[1]]])", 2); }), HasSubstr("nested more than 2"));
}

TEST(Json, ASyntaxErrorDoesNotRepeatTheInput) {
  const std::string error = error_of([] { parse_json(R"({"password": "hunter2)"); });
  EXPECT_THAT(error, HasSubstr("line 1, column"));
  EXPECT_THAT(error, Not(HasSubstr("hunter2")));
}

TEST(Json, BytesThatAreNotUtf8CanBeWritten) {
  EXPECT_EQ(to_text("a\xFF"), "\"a\xEF\xBF\xBD\"");
}

TEST(Fields, NamesTheFieldAndTheMistake) {
  const Json object = {{"count", 1.5}, {"names", {"a", 1}}, {"nothing", nullptr}};
  const Fields fields(object, {"count", "names", "nothing"}, "outer");
  EXPECT_THAT(error_of([&] { std::ignore = fields.integer("count", 0, 9); }),
              HasSubstr("\"outer.count\" must be a whole number"));
  EXPECT_THAT(error_of([&] { std::ignore = fields.strings("names"); }), HasSubstr("strings only"));
  EXPECT_EQ(fields.string("nothing"), std::nullopt);
}

}  // namespace glovebox

#include "glovebox/gateway/tasks/rows.hpp"

#include "support.hpp"

namespace glovebox::gateway {
namespace {

// Each byte comes by itself, so every place is a seam.
Json rows_in(std::string_view text, bool is_csv = true) {
  static const TaskDefinition task(parse_json(R"({"steps": [{"intent": "pay ${full_name}"}], "parameters": {
    "required": ["full_name"], "properties": {"full_name": {"type": "string"},
    "amount": {"type": "number", "title": "Beløp", "minimum": 0}, "paid": {"type": "boolean", "default": false}}}})"));
  Json rows = Json::array();
  const TextSource source = [&text] {
    const std::string piece(text.substr(0, 1));
    text.remove_prefix(piece.size());
    return piece;
  };
  const InputSink sink = [&rows](const Json& input) { rows.push_back(input); };
  if (is_csv) read_csv_rows(source, task, sink);
  if (!is_csv) read_json_rows(source, task, sink);
  return rows;
}

std::string refusal_of_rows(std::string_view text, bool is_csv = true) {
  return error_of([&] { rows_in(text, is_csv); });
}

}  // namespace

TEST(Rows, AFileAsPeopleSaveItReadsAsACleanOne) {
  const Json clean = parse_json(R"([{"full_name": "Ås, \"Bo\"", "amount": 3.5, "paid": true},
                                    {"full_name": "Cy", "paid": false}])");
  for (const char* saved : {
           "full_name,amount,paid\n\"Ås, \"\"Bo\"\"\",3.5,true\nCy,,\n",
           "Full Name;BELØP;Paid\r\n\"Ås, \"\"Bo\"\"\";3,50;YES\r\n;;\r\n\r\nCy;;0",
           "Payments, March\n\nNo.\tpaid\tfull-name\tamount\t\n1\tTRUE\t\"Ås, \"\"Bo\"\"\"\t 3.5 "
           "\t\n2\t\tCy\n",
           "sep=;\rfull_name;amount;paid\r\"Ås, \"\"Bo\"\"\";3.5E+00;1\rCy\r",
       })
    EXPECT_EQ(rows_in(saved), clean) << saved;
  EXPECT_EQ(rows_in(to_text(clean), false), clean);
  EXPECT_EQ(rows_in(to_text(Json{{"concurrency", 2}, {"inputs", clean}}), false), clean);
}

TEST(Rows, WhatCouldBeReadInTwoWaysIsRefusedWithItsPlace) {
  for (const auto& [saved, words] : std::vector<std::pair<const char*, const char*>>{
           {"full_name;amount\nAda;1.234",
            R"(Row 1 (line 2 of the file), column "amount": "1.234" could be)"},
           {"full_name,amount\nAda,1\nBo,3,5", "Row 2 (line 3 of the file), column 3: the header has only 2"},
           {"full_name,amount\n,1", R"(column "full_name": a value is required)"},
           {"full_name,Beløp\nAda,-1", R"(column "Beløp": -1 does not fit)"},
           {"full_name\n\"Ada\nBo", "a quote is not closed"},
           {"full_name\nAda\nfull_name\nBo", "repeats the header"},
           {"full_name,Full name\nAda,Bo", R"(more than one column could be "full_name")"},
           {"name,amount\nAda,1", R"(no column "full_name")"},
           {"full_name\n\xC5se", "not UTF-8"},
           {"full_name,amount\nAda,1\nBo,2\nTotal,3", R"(Line 4 of the file begins with "Total")"},
           {"full_name,amount\nAda,1.23457E+15", "is not a number like"},
           {"PK\x03\x04", "a workbook"}})
    EXPECT_THAT(refusal_of_rows(saved), HasSubstr(words));
  EXPECT_THAT(
      refusal_of_rows(R"([{"full_name": "A"}, {"fullname": "B"}])", false),
      HasSubstr(R"(Row 2, column "fullname": it is no parameter of the task. The nearest is "full_name")"));
  EXPECT_THAT(refusal_of_rows(R"([{"full_name": "A"},)", false), HasSubstr("not JSON, after row 1"));
}

TEST(Rows, TextNeverBecomesAFormulaAndNumbersStayNumbers) {
  EXPECT_EQ(csv_line({"=A1", " @x", "-1", -1, "a;=b", "say \"hi\"", nullptr}),
            "\"'=A1\",\"' @x\",\"'-1\",-1,\"a;=b\",\"say \"\"hi\"\"\",\r\n");
}

}  // namespace glovebox::gateway

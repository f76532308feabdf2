#include "agent/browser/toolbox/outline.hpp"

#include <fmt/format.h>

#include "support.hpp"

namespace glovebox::agent {
namespace {

// A line is "key:text", after one space for each level. All are on screen, and the model has seen them.
Listing listing_of(std::initializer_list<std::string_view> rows) {
  Listing listing;
  for (const std::string_view row : rows) {
    const std::size_t depth = row.find_first_not_of(' ');
    const std::size_t colon = row.find(':');
    listing.lines.push_back({.key = std::string(row.substr(depth, colon - depth)),
                             .depth = static_cast<int>(depth),
                             .text = std::string(row.substr(colon + 1)),
                             .on_screen = true,
                             .is_gap = row.ends_with(':')});
  }
  return listing;
}

std::string changes_between(Listing before, Listing after) {
  fit_lines(before.lines, 1000, Priority::kInOrder);
  Changes changes = compare_listings(before, after);
  return describe_changes(changes, after, 1000);
}

std::vector<Line> table_of(int rows) {
  std::vector<Line> lines = {{.key = "table", .text = "table", .on_screen = true}};
  for (int row = 0; row < rows; ++row) {
    lines.push_back({.key = fmt::format("k{}", row), .depth = 1, .text = fmt::format("rów {}.", row)});
  }
  return lines;
}

}  // namespace

TEST(Outline, FitsEveryBudgetHoweverTheScreenIsScattered) {
  for (std::size_t budget = 200; budget < 3000; budget += 97) {
    std::vector<Line> lines = table_of(500);
    for (std::size_t at = 0; at < lines.size(); at += 7) lines[at].on_screen = true;
    const std::size_t used = count_characters(fit_lines(lines, budget, Priority::kScreenFirst));
    EXPECT_LE(used, budget);
    EXPECT_GT(used + 200, budget);
  }
}

TEST(Outline, PutsLayersAndTheScreenFirstAndGivesACursorForEachGap) {
  std::vector<Line> lines = table_of(500);
  lines[301].on_screen = true;
  lines.push_back({.key = "dialog", .text = "dialog", .on_screen = true, .on_top = true});
  const std::string text = fit_lines(lines, 300, Priority::kScreenFirst);
  EXPECT_THAT(text, testing::MatchesRegex("table\n[^\n]*cursor=\"k0\"[^\n]*\n  rów 300.\n  rów 301.\n.*"
                                          "cursor=\"k3[0-9]+\"[^\n]*\ndialog\n"));
  EXPECT_TRUE(lines[301].shown);
  EXPECT_FALSE(lines[300].shown);
}

TEST(Outline, KeepsTheOrderForACursor) {
  std::vector<Line> lines = table_of(500);
  lines[301].on_screen = true;
  const std::string text = fit_lines(lines, 300, Priority::kInOrder);
  EXPECT_THAT(text, StartsWith("table\n  rów 0.\n  rów 1.\n"));
  EXPECT_THAT(text, Not(HasSubstr("rów 300.")));
}

TEST(Outline, MarksWhatIsNewGoneChangedAndMoved) {
  EXPECT_EQ(changes_between(listing_of({"a:A", "b:B", "c:C", "d:D", "e:E"}),
                            listing_of({"b:B", "c:C2", "d:D", "a:A", "f:F"})),
            "- E\n~ C2\n  D\n> A\n+ F\n");
}

TEST(Outline, ShowsAChangeInItsRow) {
  EXPECT_EQ(changes_between(listing_of({"t:table", " r:row Ann", "  x:off", " s:row Ben", "  y:off"}),
                            listing_of({"t:table", " r:row Ann", "  x:off", " s:row Ben", "  y:on"})),
            "  row Ben\n~   on\n");
}

TEST(Outline, ALineThatIsDrawnAgainIsNoChange) {
  EXPECT_EQ(changes_between(listing_of({"a:A", "b:B"}), listing_of({"c:A", "d:B"})), "");
}

TEST(Outline, ALineThatIsOnlyOutOfTheWalkIsNeitherGoneNorNew) {
  Listing scrolled = listing_of({"a:", "b:B", "c:C", "d:D"});
  scrolled.elsewhere = {"a"};
  scrolled.lines[3].on_screen = false;
  EXPECT_EQ(changes_between(listing_of({"a:A", "b:B", "c:"}), scrolled), "+ C\n");
}

TEST(Outline, WhatReplacesAPartThatWasCutShortIsNewOffTheScreenToo) {
  Listing replaced = listing_of({"a:A", "d:D", "e:E"});
  replaced.lines[2].on_screen = false;
  EXPECT_EQ(changes_between(listing_of({"a:A", "b:B", "c:"}), replaced),
            "- B\n- (and perhaps more, in a part that had been left out)\n+ D\n+ E\n");
}

TEST(Outline, TheRowThatIsGoneIsNamedThoughItsNodeNowShowsTheNext) {
  Listing before = listing_of({"a:listitem \"one.txt\"", "b:listitem \"two.txt\""});
  Listing after = listing_of({"a:listitem", " c:button \"two.txt\""});
  for (Line& line : before.lines) line.row = line.key;
  for (Line& line : after.lines) line.row = "a";
  const std::string changes = changes_between(before, after);
  EXPECT_THAT(changes, StartsWith("- listitem \"one.txt\"\n"));
  EXPECT_THAT(changes, Not(HasSubstr("- listitem \"two.txt\"")));
}

TEST(Outline, AnItemThatIsGoneIsNamedThoughItsNodeShowsANewOne) {
  EXPECT_EQ(changes_between(listing_of({"a:listitem \"one.txt\""}), listing_of({"a:listitem \"two.txt\""})),
            "- listitem \"one.txt\"\n+ listitem \"two.txt\"\n");
}

TEST(Outline, TextsThatWentWithAControlAreNotItsCells) {
  Listing before = listing_of({"a:link \"Edit\" [e1]", "b:text \"Tea\"", "c:text \"2\"", "d:D"});
  for (std::size_t at = 0; at < 3; ++at) before.lines[at].row = "a";
  EXPECT_EQ(changes_between(before, listing_of({"d:D"})), "- link \"Edit\" [e1] beside \"Tea\" | \"2\"\n");
}

TEST(Outline, AButtonThatIsGoneIsNamedThoughItsNodeIsNowInAnotherItem) {
  Listing before = listing_of({"a:listitem", " b:button \"one\" [e1]", "c:listitem \"two\""});
  Listing after = listing_of({"a:listitem", " b:button \"two\" [e2]"});
  for (Line& line : before.lines) line.row = line.key == "c" ? "c" : "a";
  for (Line& line : after.lines) line.row = "a";
  EXPECT_THAT(changes_between(before, after), StartsWith("- listitem | button \"one\" [e1]\n"));
}

TEST(Outline, AnItemThatTookTheNodeOfOneThatStaysIsNew) {
  EXPECT_THAT(changes_between(listing_of({"a:button \"two\" [e1]"}),
                              listing_of({"a:button \"one\" [e2]", "b:listitem \"two\""})),
              HasSubstr("+ button \"one\""));
}

TEST(Outline, AChangeIsNotPutUnderTheLineBeforeIt) {
  EXPECT_EQ(changes_between(listing_of({"a:A", " b:B", "  c:C", "   d:D", " e:E"}),
                            listing_of({"a:A", " b:B", "  c:C", "   d:D2", " e:E2"})),
            "  A\n    C\n~     D2\n~   E2\n");
}

TEST(Outline, WhatNewLinesMayHavePushedOutIsNotSaidToBeGoneForSure) {
  const Listing before = listing_of({"a:A", "b:Footer"});
  EXPECT_THAT(changes_between(before, listing_of({"a:A", "c:C", "d:"})), HasSubstr("may only have moved"));
  EXPECT_THAT(changes_between(before, listing_of({"a:A", "d:", "c:C"})), HasSubstr("may only have moved"));
  EXPECT_THAT(changes_between(before, listing_of({"a:A", "c:C"})), Not(HasSubstr("may only have moved")));
}

TEST(Outline, TheControlsOfARegionThatIsGoneAreTold) {
  Listing before = listing_of({"a:region \"Edit\"", " b:text \"at\"", " c:textbox \"Slug\" [e1]", "d:D"});
  for (std::size_t at = 0; at < 3; ++at) before.lines[at].row = "a";
  EXPECT_THAT(changes_between(before, listing_of({"d:D"})), HasSubstr("- textbox \"Slug\""));
}

TEST(Outline, ANewAlertIsNotAnOldOneThatMoved) {
  EXPECT_EQ(changes_between(listing_of({"a:alert", " b:Note", "c:C", "d:D"}),
                            listing_of({"c:C", "d:D", "e:alert", " f:Saved"})),
            "- alert\n- Note\n+ alert\n+   Saved\n");
}

TEST(Outline, ALineWithOnlyANewRefSaysSo) {
  EXPECT_EQ(changes_between(listing_of({"a:link \"A\" [e1]"}), listing_of({"b:link \"A\" [e2]"})),
            "~ link \"A\" [e2] (new ref)\n");
}

TEST(Outline, ALinkInANewRowIsNewThoughAnOldRowHadItsName) {
  EXPECT_THAT(changes_between(listing_of({"a:row \"1\"", " b:link \"70\" [e1]"}),
                              listing_of({"c:row \"479\"", " d:link \"70\" [e2]"})),
              HasSubstr("+   link"));
}

TEST(Outline, ANodeWithAnotherRoleAndNameIsAnotherControl) {
  EXPECT_EQ(changes_between(listing_of({"a:button \"A\" [e1]"}), listing_of({"a:clickable \"B\" [e2]"})),
            "- button \"A\" [e1]\n+ clickable \"B\" [e2]\n");
}

TEST(Outline, ARowsNodeThatShowsAnotherRecordIsAnotherRow) {
  const Listing before = listing_of({R"(a:row "V-014" | "Oslo" | "hybrid")"});
  EXPECT_THAT(changes_between(before, listing_of({R"(a:row "V-031" | "Oslo" | "electric")"})),
              testing::StartsWith(R"(- row "V-014")"));
  for (const std::string_view edited :
       {R"(a:row "V-015" | "Oslo" | "hybrid" selected)", R"(a:row "V-014" | "Rome" | "electric")"})
    EXPECT_THAT(changes_between(before, listing_of({edited})), testing::StartsWith("~ row"));
}

TEST(Outline, AnItemsNodeWithAnotherTitleIsAnotherItem) {
  const Listing before = listing_of({"a:listitem", R"x( b:button "Pending (5)" [e1])x"});
  EXPECT_THAT(changes_between(before, listing_of({"a:listitem", R"( b:button "old" [e2])"})),
              HasSubstr(R"(- button "Pending)"));
  EXPECT_THAT(changes_between(before, listing_of({"a:listitem", R"x( b:button "Pending (4)" [e2])x"})),
              HasSubstr("~   button"));
}

TEST(Outline, EachRedrawnItemKeepsItsOwnArrow) {
  const Listing before = listing_of({"a:listitem", " b:link \"Open\" [e1]", " c:link \"wp\" [e2]"});
  const Listing after = listing_of({"d:listitem", " e:link \"Open\" [e3]", " f:link \"copy\" [e4]",
                                    "g:listitem", " h:link \"Open\" [e5]", " i:link \"wp\" [e6]"});
  EXPECT_THAT(changes_between(before, after), HasSubstr("~   link \"Open\" [e5] (new ref)"));
}

TEST(Outline, AHeadingThatIsGoneIsToldByItsLink) {
  EXPECT_EQ(
      changes_between(listing_of({"a:heading level=2", " b:link \"News\" [e1]", "c:C"}), listing_of({"c:C"})),
      "- link \"News\" [e1]\n");
}

TEST(Outline, OnlyARowOfItsOwnRoleShowsWhereOneHasGone) {
  const auto changes_above = [](std::string_view next) {
    Listing before = listing_of({"a:row \"Ann\"", next});
    Listing after = listing_of({next});
    for (Listing* listing : {&before, &after}) {
      for (Line& line : listing->lines) line.row = line.key;
    }
    return changes_between(before, after);
  };
  EXPECT_THAT(changes_above("b:row \"Ben\""), HasSubstr("Ben"));
  EXPECT_EQ(changes_above("b:listitem \"Help\""), "- row \"Ann\"\n");
}

TEST(Outline, WhatIsNewSaysThatMoreLiesBeforeIt) {
  EXPECT_THAT(changes_between(listing_of({"a:A"}), listing_of({"a:A", "b:", "c:C"})),
              HasSubstr("(more here: browser_snapshot with cursor=\"b\""));
}

}  // namespace glovebox::agent

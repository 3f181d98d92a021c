#include "dashboard/recipe_steps.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "base/files.h"

namespace tunectl::dashboard {
namespace {

using testing::HasSubstr;

std::string wordsFor(const std::string& step) { return stepsJson(step).at(0).value("words", ""); }

std::vector<std::string> matchesIn(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), {}};
}

TEST(RecipeSteps, EachInTheManualHasWordsThatKeepItsNumbers) {
  const std::vector<std::string> rows = matchesIn(readFile(TUNECTL_SOURCE_DIR "/docs/recipes.md"),
                                                  std::regex(R"(\n\| `(\w+\(.*?\))` \|)"));
  EXPECT_GT(rows.size(), 20);
  for (const std::string& row : rows) {
    const std::string step = std::regex_replace(row, std::regex(R"(\\|\[\d+\], )"), "");
    const std::string words = wordsFor(step);
    EXPECT_THAT(words, testing::MatchesRegex("[A-Z][^ ]*( [^ ]+)+")) << step;
    for (const std::string& number : matchesIn(step, std::regex(R"(\b(\d+))")))
      EXPECT_THAT(words, HasSubstr(number)) << step;
  }
}

TEST(RecipeSteps, ReadAsSentences) {
  EXPECT_EQ(wordsFor("tile(S1: k=256, i=96)"),
            "Cut S1's loops into tiles of 256 along k and 96 along i");
  EXPECT_EQ(wordsFor("schedule(S0: t, [0], i | S1: t, [1], i + 1)"),
            "Order S0 by (t, i) and S1 by (t, i + 1)");
  EXPECT_EQ(wordsFor("stage(a, at=S0.j.1)"),
            "Work on a dense copy of a, made in each iteration of S0's tile loop j.1");
  EXPECT_EQ(wordsFor("fuse(S0.i1, S1.i, S2.i)"),
            "Join S0's loop i1, S1's loop i and S2's loop i into one");
}

TEST(RecipeSteps, OfALaterReleaseOrMalformedAreStillShown) {
  EXPECT_EQ(
      stepsJson("v1: twist(S0);jam()").dump(),
      R"j([{"text":"twist(S0)"},{"text":"jam()","words":"Run  iterations of  together, innermost"}])j");
  EXPECT_EQ(stepsJson("v2: tile(S0: i=8)").dump(), R"j([{"text":"v2: tile(S0: i=8)"}])j");
  EXPECT_EQ(knobsJson("v2: tile(S0: i=8)").dump(), "{}");
  EXPECT_EQ(stepsJson("").dump(), "[]");
}

TEST(RecipeSteps, HaveTileSizesAndOffsetsAsKnobs) {
  EXPECT_EQ(knobsJson("v1:shift(S1: j=-2); tile(S0: i=64); tile(S0: i=8); jam(S0.i, 4, lag=2); "
                      "offsets(S0: 1, 6)"),
            (Json{{"offset of S1.j", -2},
                  {"tile of S0.i", 64},
                  {"tile of S0.i, level 2", 8},
                  {"copies of S0.i", 4},
                  {"lag of S0.i", 2},
                  {"hole 1 of S0", 1},
                  {"hole 2 of S0", 6}}));
  EXPECT_EQ(knobsJson("tile(S0: i=32); vector(S0.j, 8, width=4); pack(a, at=S0); prefetch(S0, 8)"),
            (Json{{"tile of S0.i", 32}, {"lanes of S0.j", 8}}));
}

}  // namespace
}  // namespace tunectl::dashboard

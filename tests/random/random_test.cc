// A quick, seeded share of what random-nests runs at length.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/random/blind_recipe.h"
#include "tests/random/campaign.h"
#include "tests/random/comparison.h"

namespace tunectl::random {
namespace {

TEST(RandomNests, AgreeWithTheirOriginalsUnderEveryKindOfStep) {
  Tally tally;
  const auto isMissing = [&](const std::string& kind) { return tally.casesByStep[kind] == 0; };
  for (uint64_t seed = 1; seed <= 25; ++seed) tally.add(tryNest(seed, {}));
  // Some steps fit few nests.
  for (uint64_t seed = 26; seed <= 100 && std::ranges::any_of(stepKinds(), isMissing); ++seed)
    tally.add(tryNest(seed, {.sampledRecipes = 0}));
  for (const Finding& finding : tally.findings) ADD_FAILURE() << describe(finding);
  EXPECT_GE(tally.cases, 250);
  for (const std::string& kind : stepKinds()) EXPECT_GT(tally.casesByStep[kind], 0) << kind;
}

TEST(RandomNests, DifferOnceADependenceIsDropped) {
  const auto differs = [](uint64_t seed) {
    const Tally tally = tryNest(seed, {.sampledRecipes = 0, .dropsDependence = true});
    return std::ranges::any_of(tally.findings, &Finding::isDifference);
  };
  uint64_t seed = 1;
  while (seed <= 25 && !differs(seed)) ++seed;
  EXPECT_LE(seed, 25);
}

TEST(RandomNests, TheComparisonTellsFaultsApart) {
  const auto nestWith = [](const std::string& body) { return nestOf({{"a", "double", 1}}, body); };
  const auto file = [&](const std::string& body) { return nestWith(body).text; };
  const std::string loop = "for (int i = 0; i < n; i++) a[i] += 1;";
  const Nest nest = nestWith(loop);
  Dice dice(1);
  const std::vector<Verdict> verdicts = compareAsCompiled(
      nest,
      {file("TUNECTL_RAN(0);" + loop), file(loop), file(loop + "if (n > 20) a[wide] = 0;"),
       file("for (int i = 1; i < n; i++) a[i] += 1;"), file("__builtin_trap();"), file("not C"),
       "static int idle;\n" + file(loop)},
      Settings().compiler, dice);
  std::vector<Verdict::Kind> kinds;
  for (const Verdict& verdict : verdicts) kinds.push_back(verdict.kind);
  using enum Verdict::Kind;
  EXPECT_THAT(kinds, testing::ElementsAre(Same, Unproven, Differs, Differs, Fails, Fails, Fails));
}

}  // namespace
}  // namespace tunectl::random

// A quick, seeded share of what random-nests runs at length.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "tests/random/blind_recipe.h"
#include "tests/random/campaign.h"
#include "tests/random/comparison.h"

namespace tunectl::random {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Build kQuickBuild = {"gcc", "-O1", "-ffp-contract=off", "-DLIGHTLY_OPTIMISED"};

TEST(RandomNests, AgreeWithTheirOriginalsUnderEveryKindOfStep) {
  Tally tally;
  uint64_t seed = 1;
  while (seed <= 14) tally.add(tryNest(seed++, {}));
  // Some steps fit few nests.
  for (const std::string& kind : stepKinds()) {
    while (tally.casesByStep[kind] == 0 && seed <= 150)
      tally.add(tryNest(seed++, {.sampledRecipes = 0, .wantedStep = kind, .build = kQuickBuild}));
  }
  for (const Finding& finding : tally.findings) ADD_FAILURE() << describe(finding);
  EXPECT_GE(tally.cases, 150);
  for (const std::string& kind : stepKinds()) EXPECT_GT(tally.casesByStep[kind], 0) << kind;
}

TEST(RandomNests, AgreeWithTheirOriginalsInCpp) {
  Tally tally;
  for (uint64_t seed = 1; seed <= 6; ++seed)
    tally.add(tryNest(seed, {.sampledRecipes = 2, .blindRecipes = 4, .inCpp = true}));
  for (const Finding& finding : tally.findings) ADD_FAILURE() << describe(finding);
  EXPECT_GE(tally.cases, 20);
}

TEST(RandomNests, AgreeWithGfortran) {
  if (!std::filesystem::exists(TUNECTL_BIN_DIR "/tune-fortran"))
    GTEST_SKIP() << "Flang is not installed";
  Tally tally;
  for (uint64_t seed = 1; seed <= 10; ++seed)
    tally.add(tryNest(seed, {.sampledRecipes = 1, .blindRecipes = 3, .inFortran = true}));
  for (const Finding& finding : tally.findings) ADD_FAILURE() << describe(finding);
  EXPECT_GE(tally.cases, 20);
}

TEST(RandomNests, DifferOnceADependenceIsDropped) {
  const auto differs = [](uint64_t seed) {
    const Tally tally =
        tryNest(seed, {.sampledRecipes = 0, .dropsDependence = true, .build = kQuickBuild});
    return std::ranges::any_of(tally.findings, &Finding::isDifference);
  };
  uint64_t seed = 1;
  while (seed <= 100 && !differs(seed)) ++seed;
  EXPECT_LE(seed, 100);
}

/// Of variants of a function of `double a[wide]`, where the first loop is the original's.
std::vector<std::string> verdictsOn(const std::string& loop, const std::vector<std::string>& bodies,
                                    const std::string& before = "") {
  const auto nestWith = [](const std::string& body) { return nestOf({{"a", "double", 1}}, body); };
  std::vector<Variant> variants;
  for (const std::string& body : bodies) variants.push_back({before + nestWith(body).text});
  Dice dice(1);
  std::vector<std::string> details;
  for (const Verdict& verdict : compareAsCompiled(nestWith(loop), variants, {"gcc", "-O1"}, dice)) {
    using enum Verdict::Kind;
    details.push_back(verdict.kind == Same       ? "same"
                      : verdict.kind == Unproven ? "unproven"
                                                 : verdict.detail);
  }
  return details;
}

TEST(RandomNests, TheComparisonTellsFaultsApart) {
  const std::string loop = "for (int i = 1; i < n; i++) a[i] *= 2;";
  EXPECT_THAT(
      verdictsOn(loop, {"TUNECTL_RAN(0);" + loop, loop, "for (int i = 2; i < n; i++) a[i] *= 2;",
                        "for (int i = 1; i < n; i++) a[i] = a[i] == 0 ? 0 : a[i] * 2;",
                        "for (int i = 1; i < n; i++) a[i] = a[i] != a[i] ? -a[i] : a[i] * 2;",
                        "__builtin_trap();", "not C"}),
      ElementsAre("same", "unproven", HasSubstr("a0 differs at element 1"), HasSubstr("a0 differs"),
                  "unproven", HasSubstr("Illegal instruction"), HasSubstr("error")));
  EXPECT_THAT(verdictsOn(loop, {loop}, "static int idle;\n"), ElementsAre(HasSubstr("idle")));
}

TEST(RandomNests, TheComparisonSeesWhatLeavesTheArraysAlone) {
  const std::string loop = "for (int i = 1; i < n; i++) if (a[i] > 0) a[i] = 0;";
  const std::string after = loop + "\nvolatile double *v = a, zero = 0;\nif (n > 7) ";
  EXPECT_THAT(
      verdictsOn(loop, {after + "zero = v[n];", after + "zero = v[0];", after + "v[1] = v[1];",
                        after + "zero = 1 / zero;", after + "zero = zero / zero;",
                        after + "zero = (1e300 + zero) * 1e300;",
                        after + "{ int *__errno_location(void); *__errno_location() = 33; }"}),
      ElementsAre(HasSubstr("of a0, beyond those"), HasSubstr("element 0 of a0, beyond those"),
                  HasSubstr("stores to element 1 of a0"), HasSubstr("raises divide-by-zero"),
                  HasSubstr("raises invalid"), HasSubstr("raises overflow"),
                  HasSubstr("errno is 33")));
}

}  // namespace
}  // namespace tunectl::random

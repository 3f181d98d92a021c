// The check of copies by value flow: it passes what the steps make, and finds each way to spoil it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/codegen/compiler.h"
#include "compiler/model/legality.h"
#include "compiler/transform/replay.h"
#include "tests/compiler/outcome.h"
#include "tests/random/blind_recipe.h"
#include "tests/random/campaign.h"

namespace tunectl::model {
namespace {

using testing::HasSubstr;

random::Nest loops(const std::string& body) {
  return random::nestOf({{"a", "double", 2}, {"b", "double", 2}, {"c", "double", 2}},
                        "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) " + body + '\n');
}

const random::Nest kSum = loops("for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];");
const random::Nest kFromAbove = loops("a[i][j] = a[i - 1][j] + 1;");
const random::Nest kFromLeft = loops("a[i][j] = a[i][j - 1] + 1;");
const std::string kTiles = "tile(S0: i=4, j=4); offload(memory=4K, at=S0.i.1, tiles=2); ";

/// What the check says of a recipe's last copy, once `spoil` has had it.
std::string verdictOn(const random::Nest& nest, const std::string& recipe,
                      const std::function<void(Plan&, Copy&)>& spoil) {
  const Compiler compiler(random::kernelOf(nest));
  Plan plan = transform::replay(compiler.program(), transform::parseRecipe(recipe))[0].value();
  if (plan.copies.empty()) {
    const auto temporary =
        std::ranges::find(plan.scop->arrays, ir::Array::Origin::Privatized, &ir::Array::origin);
    plan.copies = {
        contractionOf(plan, usesOf(*plan.scop, statementsOf(plan.schedule), temporary->name))};
  }
  EXPECT_FALSE(findViolation(plan).has_value());
  spoil(plan, plan.copies.back());
  return findViolation(plan).value_or(Diagnostic{}).cause;
}

isl::map mapOf(const std::string& text) { return isl::map(poly::context(), text); }

void serveOnly(const Plan& plan, Copy& copy, bool writes) {
  std::erase_if(copy.uses, [&](const Use& use) { return use.access.isWrite != writes; });
  copy = withRegions(plan, copy);
}

TEST(ValueFlow, NeedsAPlaceOfItsOwnForEachElement) {
  EXPECT_EQ(verdictOn(kSum, "stage(b, at=S0.i)",
                      [](Plan&, Copy& copy) { copy.layout.axes[1] = copy.layout.axes[0]; }),
            "the copy of 'b' has one place for two elements");
  const auto keyBy = [](const std::vector<int>& keys) {
    return [=](Plan& plan, Copy& copy) {
      copy.layout = Layout::byLoops(keys);
      copy = withRegions(plan, copy);
    };
  };
  EXPECT_THAT(verdictOn(kSum, "pack(b, at=S0.i)", keyBy({2})), HasSubstr("one place for two"));
  EXPECT_THAT(verdictOn(kSum, "stage(c, at=S0.i)", keyBy({1, 2})), HasSubstr("two places for an"));
  EXPECT_EQ(verdictOn(kSum, "stage(c, at=S0.i)", keyBy({1})), "");
  EXPECT_THAT(
      verdictOn(kFromLeft, "stage(a, at=S0.i)", [](Plan&, Copy& copy) { copy.region = copy.out; }),
      HasSubstr("has no room"));
}

TEST(ValueFlow, NeedsEveryReadFilledOrFed) {
  const auto fillOnly = [](const std::string& elements) {
    return [=](Plan&, Copy& copy) { copy.in = copy.in.intersect(mapOf(elements)); };
  };
  // Each iteration but the first reads what the one before has written.
  EXPECT_EQ(verdictOn(kFromLeft, "stage(a, at=S0.i)", fillOnly("{ [i] -> [i, 0] }")), "");
  EXPECT_EQ(verdictOn(kFromLeft, "stage(a, at=S0.i)", fillOnly("{ [i] -> [i, j] : j > 0 }")),
            "the copy of 'a' is not filled with all that S0 reads");
  EXPECT_THAT(
      verdictOn(kFromLeft, "stage(a, at=S0.i)",
                [](Plan&, Copy& copy) { copy.in = copy.in.unite(mapOf("{ [i] -> [0, 0] }")); }),
      HasSubstr("may not exist"));
}

TEST(ValueFlow, NeedsJustTheResultsDrained) {
  EXPECT_THAT(verdictOn(kFromLeft, "stage(a, at=S0.i)",
                        [](Plan&, Copy& copy) { copy.out = copy.out.intersect(copy.in); }),
              HasSubstr("is not drained of all"));
  EXPECT_THAT(
      verdictOn(kFromLeft, "stage(a, at=S0.i)", [](Plan&, Copy& copy) { copy.out = copy.region; }),
      HasSubstr("that the original leaves alone"));
  EXPECT_THAT(verdictOn(loops("if (b[i][j] > 0) a[i][j] = 1;"),
                        kTiles + "local(b, at=S0.j.1); local(a, at=S0.j.1)",
                        [](Plan&, Copy& copy) { copy.in = copy.kept; }),
              HasSubstr("may hold no value"));
}

TEST(ValueFlow, LetsNoValuePassBetweenACopyAndItsArray) {
  const auto readsOnly = [](Plan& plan, Copy& copy) { serveOnly(plan, copy, false); };
  const auto writesOnly = [](Plan& plan, Copy& copy) { serveOnly(plan, copy, true); };
  EXPECT_EQ(verdictOn(kFromAbove, "stage(a, at=S0.i)", readsOnly), "");
  EXPECT_EQ(verdictOn(kFromAbove, "stage(a, at=S0.i)", writesOnly), "");
  EXPECT_EQ(verdictOn(kFromLeft, "stage(a, at=S0.i)", readsOnly),
            "the copy of 'a' misses what S0 writes for S0");
  EXPECT_EQ(verdictOn(kFromLeft, "stage(a, at=S0.i)", writesOnly),
            "the copy of 'a' holds back what S0 writes for S0");
  EXPECT_THAT(verdictOn(kSum, "stage(c, at=S0.i)", readsOnly), HasSubstr("does not serve just"));
  EXPECT_THAT(verdictOn(loops("{ a[i][j] = 1; a[i][j - 1] = 2; }"), "stage(a, at=S0.i)",
                        [](Plan& plan, Copy& copy) {
                          copy.uses.pop_back();
                          copy = withRegions(plan, copy);
                        }),
              HasSubstr("is drained over what S1 writes"));
}

TEST(ValueFlow, KeepsAPackFromWhereItIsStale) {
  EXPECT_THAT(verdictOn(loops("a[i][j] = a[steps][j - 1] + 1;"), "pack(a, at=S0.i)",
                        [](Plan& plan, Copy& copy) {
                          copy.onlyAt.reset();
                          copy = withRegions(plan, copy);
                        }),
              HasSubstr("misses what S0 writes"));
}

TEST(ValueFlow, SeesAWriteAndAReadInOneInstance) {
  const std::string start = "{ double t = b[i][j]; ";
  const std::string write = "a[i][j] = t; ";
  const std::string read = "c[i][j] = t + a[steps][j]; ";
  EXPECT_EQ(outcome::faultsOf(loops(start + write + read + "}"), {"pack(a, at=S0.i)"}), "");
  const std::string sameElement = "c[i][j] = t + a[i][j / 2 + (j + 1) / 2]; ";
  EXPECT_EQ(outcome::refusalOf(loops(start + sameElement + write + "}"), "pack(a, at=S0.i)"), "");
  EXPECT_THAT(outcome::refusalOf(loops(start + write + sameElement + "}"), "pack(a, at=S0.i)"),
              HasSubstr("S0 overwrites"));
}

TEST(ValueFlow, ContractsATemporaryNoFurtherThanItsValuesLive) {
  const random::Nest nest =
      loops("{ double s = 0; for (int k = 0; k < 3; k++) s += a[k][j]; c[i][j] = s; }");
  const auto moveInto = [](int depth) {
    return [=](Plan& plan, Copy& copy) {
      copy.scope = bodyAt(plan.schedule, 1, depth);
      copy.region = touchedIn(plan, copy).all();
      copy.in = copy.out = copy.kept = isl::map::empty(copy.region.space());
    };
  };
  EXPECT_EQ(verdictOn(nest, "", moveInto(2)), "");
  EXPECT_THAT(verdictOn(nest, "shift(S2: j=1)", moveInto(2)), HasSubstr("is not filled"));
}

TEST(ValueFlow, ChecksWhatPassesFromTileToTile) {
  EXPECT_THAT(verdictOn(kFromLeft, kTiles + "local(a, at=S0.j.1, keep=1)",
                        [](Plan&, Copy& copy) { copy.kept = copy.region; }),
              HasSubstr("that the visit before did not have"));
  EXPECT_EQ(outcome::refusalOf(kFromAbove, kTiles + "local(a, at=S0.j.1, buffers=2)"), "");
  EXPECT_THAT(outcome::refusalOf(kFromLeft, kTiles + "local(a, at=S0.j.1, buffers=2)"),
              HasSubstr("is filled ahead"));
  EXPECT_THAT(outcome::refusalOf(kFromLeft, kTiles + "local(a, S0.1, at=S0.j.1); "
                                                     "local(a, S0.2, at=S0.j.1)"),
              HasSubstr("misses what S0 writes"));
}

/// The exact box around this pack's region has floors that isl is very slow to spell out.
TEST(Buffer, OfAPackUnderSkewsAndLagsIsSizedWithLittleWork) {
  const random::Nest nest = random::nestOf({{"a", "int", 2}}, R"(
    for (int i = 0; i < n; i += 3) {
      for (int j = 1; j < m; j++) a[i + 1][j] = 1;
      for (int j = 0; j < m; j++) a[i + 2][j + 2] = a[side + j - i][j + 4];
    })");
  const std::string recipe =
      "shift(S1: j=4); fuse(S0.j, S1.j); skew(S0.j, 3i); tile(S0: j=32); permute(S0: j.1, i); "
      "vector(S0.i, 6, lag=3); jam(S0.j, 4); pack(a, at=S1.j.1)";
  const poly::OperationLimit limit(600'000);
  EXPECT_EQ(outcome::faultsOf(nest, {recipe}), "");
}

/// The random test would count a false alarm as one more recipe that does not fit.
TEST(ValueFlow, PassesEveryCopyThatAStepMakesOfRandomNests) {
  static uint64_t seed = 0;
  for (size_t copies = 0; copies < 20;) {
    const random::Nest nest = random::randomNest(++seed);
    if (!outcome::refusalOf(nest, "").empty()) continue;
    const Compiler compiler(random::kernelOf(nest));
    random::Dice dice(seed);
    for (int i = 0; i < 8; ++i) {
      const std::string recipe = random::blindRecipe(compiler.program(), dice);
      try {
        for (const auto& plan : compiler.replay(recipe)) copies += plan ? plan->copies.size() : 0;
      } catch (const InputError& error) {
        EXPECT_THAT(error.diagnostic().cause, testing::Not(testing::StartsWith("the copy of")))
            << nest.text << recipe;
      }
    }
  }
}

}  // namespace
}  // namespace tunectl::model

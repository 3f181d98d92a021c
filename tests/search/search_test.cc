// What the models choose, and how the strategy climbs. Nothing here is timed: the strategy is fed
// times that follow from a recipe's text.

#include "search/search.h"

#include <set>

#include "search/cost/cache_tiles.h"
#include "search/strategy/surrogate.h"
#include "tests/search/examples.h"

namespace tunectl::search {
namespace {

const random::Nest kSweeps =
    nest(kSteps + "{" + kGrid + "b[i][j] = a[i - 1][j] + a[i + 1][j] - a[i][j + 1];" + kGrid +
         "a[i][j] = b[i][j]; }");
const random::Nest kFactorisation = nest(R"(
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++)
        for (int k = 0; k < i; k++) a[i][j] -= a[k][i] * a[k][j];)");

TEST(Model, GivesAProductTilesPacksAndAccumulators) {
  EXPECT_THAT(first(kProduct).recipe, AllOf(HasSubstr("tile(S0"), HasSubstr("jam(S0."),
                                            HasSubstr("vector(S0."), HasSubstr("pack(b")));
}

TEST(Model, TakesTheWidthOfVectorsFromTheMachine) {
  const std::string loops = outcome::loopsAfter(kProduct, first(kProduct, target(32)).recipe);
  EXPECT_THAT(loops, AllOf(HasSubstr("vector4 "), Not(HasSubstr("vector8 "))));
}

TEST(Model, HidesALongerLatencyWithMoreSums) {
  const random::Nest sums = nest(kGrid + "x[i] += a[i][j];");
  const auto sumsAtOnce = [&](double latency) {
    Target scalar = target(8);
    scalar.machine.operationLatency = latency;
    const transform::Recipe recipe = transform::parseRecipe(first(sums, scalar).recipe);
    const auto jam = std::ranges::find_if(recipe, transform::is<transform::Jam>);
    return jam == recipe.end() ? 1 : std::get<transform::Jam>(*jam).copies;
  };
  EXPECT_GT(sumsAtOnce(12), sumsAtOnce(1));
}

TEST(Model, LeavesARegisterForIntermediateValues) {
  const random::Nest gaps =
      nest(kGrid + "for (int k = 0; k < n; k++) c[i][j] += (a[i][k] - b[k][j]) * a[i][k];");
  const auto twelveAccumulators = ContainsRegex(R"(jam\(S0\.., 6\); vector\(S0\.., 8,)");
  EXPECT_THAT(first(kProduct, target(32)).recipe, twelveAccumulators);
  EXPECT_THAT(first(gaps, target(32)).recipe, Not(twelveAccumulators));
}

TEST(Model, KeepsLanesThatTransposeInPlaceAStripApart) {
  const random::Nest table = nest(kGrid + "a[i][j] = a[i - 1][j] * a[i][j - 1] + a[i - 1][j - 1];");
  const std::string recipe = first(table, target(32)).recipe;
  EXPECT_THAT(recipe, HasSubstr("lag=5); jam(S0.j, 4)"));
  EXPECT_EQ(outcome::faultsOf(table, {recipe}), "");
}

TEST(Model, CountsEachRefillOfAPack) {
  const Profile profile = {.loops = {{.extent = 600}, {.extent = 400}}, .instances = 600 * 400};
  const Family row = {.coefficients = {{0, 1}}};
  EXPECT_EQ(cyclesToPack(profile, row, {{0, 1}, {1, 1}}), 400);
  EXPECT_EQ(cyclesToPack(profile, row, {{1, 40}, {0, 30}, {0, 1}, {1, 1}}), 400);
  EXPECT_EQ(cyclesToPack(profile, row, {{0, 30}, {1, 40}, {0, 1}, {1, 1}}), 400 * 20);
}

TEST(Model, TilesSweepsInTimeAndPredictsTheGain) {
  const Candidate best = first(kSweeps);
  EXPECT_THAT(best.recipe, HasSubstr("skew("));
  const double untiledBytes = 50.0 * 2 * 2000 * 2000 * sizeof(double);
  EXPECT_LT(best.predictedTrafficBytes.back(), untiledBytes / 4);
}

TEST(Strategy, TriesTilesAroundWholeRowsOfASweptVolume) {
  const std::string volume = kGrid + "for (int k = 1; k < n; k++) ";
  const random::Nest sweeps = random::nestOf(
      {{"u", "double", 3}, {"v", "double", 3}},
      kSteps + "{" + volume +
          "v[i][j][k] = u[i - 1][j][k] + u[i + 1][j][k + 1] - u[i][j + 1][k - 1];" + volume +
          "u[i][j][k] = v[i + 1][j][k] + v[i][j - 1][k + 1] - v[i][j + 1][k]; }\n");
  Target cube = target();
  cube.sizes = {{"n", 120}, {"m", 120}, {"steps", 50}, {"side", 128}, {"wide", 256}};
  const model::Program program = programOf(sweeps);
  Strategy strategy(program, cube, 1);
  std::vector<std::string> found;
  for (int trial = 0; trial < 6 && found.empty(); ++trial) {
    const std::string recipe = strategy.propose().value().recipe;
    strategy.observe({.recipe = recipe, .score = 1});
    if (recipe.find("distribute(S0, S1, at=i)") != std::string::npos) found.push_back(recipe);
  }
  ASSERT_THAT(found,
              testing::ElementsAre(AllOf(HasSubstr("tile(S0: t="), Not(HasSubstr("skew(S0.k")))));
  EXPECT_EQ(outcome::faultsOf(sweeps, found), "");
}

TEST(Model, AddsThreadsOnlyWhenAsked) {
  Target two = target();
  two.threads = 2;
  for (const random::Nest& kernel : {kProduct, kSweeps, kFactorisation}) {
    EXPECT_THAT(first(kernel, two).recipe, ContainsRegex(R"(parallel\([^)]*threads=2\))"));
    EXPECT_THAT(first(kernel).recipe, Not(HasSubstr("parallel")));
  }
}

TEST(Model, ChoicesAgreeWithTheOriginal) {
  for (const random::Nest& kernel : {kProduct, kSweeps, kFactorisation}) {
    EXPECT_EQ(outcome::faultsOf(kernel, {first(kernel, target(32)).recipe}), "");
  }
}

TEST(Sample, IsDistinctAndFollowsItsSeed) {
  const model::Program program = programOf(kProduct);
  const auto recipes = [&](uint64_t seed) {
    std::set<std::string> all;
    for (const Candidate& one : sample(program, target(), 10, seed)) all.insert(one.recipe);
    return all;
  };
  EXPECT_EQ(recipes(1).size(), 10);
  EXPECT_EQ(recipes(1), recipes(1));
  EXPECT_NE(recipes(1), recipes(2));
}

TEST(Strategy, KeepsWhatMeasuresWellAgainstTheModel) {
  const model::Program program = programOf(kProduct);
  Strategy strategy(program, target(), 1);
  int latePacks = 0;
  for (int trial = 0; trial < 80; ++trial) {
    const std::string recipe = strategy.propose().value().recipe;
    const bool packs = recipe.find("pack(b") != std::string::npos;
    const double seconds = (packs ? 2 : 1) + 0.001 * trial;
    strategy.observe({.recipe = recipe, .score = seconds});
    latePacks += packs && trial >= 60 ? 1 : 0;
  }
  EXPECT_LT(latePacks, 10);
}

TEST(Strategy, LeavesARegionThatNeverRunsAsTheModelsChose) {
  const random::Nest either = nest("for (int i = 0; i < n; i++) x[i] *= 2;\n__asm__(\"\");" +
                                   kGrid + "a[i][j] += b[j][i];");
  const model::Program program = programOf(either);
  Strategy strategy(program, target(), 1);
  std::set<std::string> ofFirst;
  std::set<std::string> ofSecond;
  for (int trial = 0; trial < 8; ++trial) {
    const std::string recipe = strategy.propose().value().recipe;
    const size_t second = recipe.rfind(';', recipe.find("S1"));
    ofFirst.insert(recipe.substr(0, second));
    ofSecond.insert(recipe.substr(second));
    strategy.observe({.recipe = recipe, .score = 1.0 + trial, .nestScores = {1.0 + trial, 0}});
  }
  EXPECT_THAT(ofFirst, testing::SizeIs(8));
  EXPECT_THAT(ofSecond, testing::SizeIs(1));
}

TEST(Strategy, SpendsFewTrialsOnWhatTheModelsRightlyRuleOut) {
  const model::Program program =
      programOf(nest(kGrid + "a[i][j] = b[i - 1][j] + b[i + 1][j + 1];"));
  Target small = target();
  small.sizes["n"] = small.sizes["m"] = 200;
  Strategy strategy(program, small, 1);
  std::vector<double> cycles;
  for (int trial = 0; trial < 20; ++trial) {
    const Candidate candidate = strategy.propose().value();
    strategy.observe({.recipe = candidate.recipe, .score = candidate.predictedCycles});
    cycles.push_back(candidate.predictedCycles);
  }
  EXPECT_LE(std::ranges::count_if(cycles, [&](double one) { return one > 1.5 * cycles[0]; }), 2);
}

TEST(Strategy, LearnsInAHurryToo) {
  const model::Program program = programOf(kProduct);
  Strategy strategy(program, target(), 1);
  std::vector<std::string> batch;
  const auto packs = [](const std::string& one) { return one.find("pack(b") != std::string::npos; };
  for (int round = 0; round < 12; ++round) {
    batch.clear();
    while (batch.size() < 10) batch.push_back(strategy.propose(/*isHurried=*/true).value().recipe);
    for (const std::string& recipe : batch)
      strategy.observe({.recipe = recipe, .score = (packs(recipe) ? 2 : 1) + 0.001 * round});
  }
  EXPECT_LT(std::ranges::count_if(batch, packs), 5);
}

TEST(Strategy, GoesOnFromAnothersChoices) {
  const model::Program program = programOf(kProduct);
  const auto prefetches = [](const Candidate& one) {
    return one.recipe.find("prefetch(") != std::string::npos;
  };
  Strategy earlier(program, target(), 1);
  Candidate found = earlier.propose().value();
  for (; !prefetches(found); found = earlier.propose().value()) {
    earlier.observe({.recipe = found.recipe, .score = 1});
  }

  Strategy later(program, target(), 2);
  later.observe({.recipe = found.recipe, .choices = found.choices, .score = 1});
  int kept = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Candidate next = later.propose().value();
    later.observe({.recipe = next.recipe, .score = prefetches(next) ? 1.1 : 2});
    kept += prefetches(next) ? 1 : 0;
  }
  EXPECT_GT(kept, 12);

  Target smaller = target();
  smaller.sizes["n"] = 500;
  Strategy elsewhere(program, smaller, 3);
  elsewhere.suggest(found.choices);
  EXPECT_TRUE(prefetches(elsewhere.propose().value()));
}

TEST(Strategy, FindsAShapeByItsNameAndDropsOneThatItDoesNotKnow) {
  const model::Program program = programOf(kSweeps);
  const auto firstAfter = [&](const Genome& suggestion) {
    Strategy strategy(program, target(), 1);
    strategy.suggest({{"rewritten", {suggestion}}});
    return strategy.propose().value().choices.at(0).units.at(0).shape;
  };
  EXPECT_EQ(firstAfter({"fused"}), "fused");
  EXPECT_EQ(firstAfter({"as laid out"}), "as laid out");
  EXPECT_EQ(firstAfter({"", {{"shape", 0}}}), "skewed");
}

TEST(Strategy, GoesOnFromTrialsWhoseChoicesItCannotRead) {
  const model::Program program = programOf(kProduct);
  Strategy earlier(program, target(), 1);
  Strategy later(program, target(), 1);
  for (int trial = 0; trial < 30; ++trial) {
    const std::string recipe = earlier.propose().value().recipe;
    const double seconds = 2 - 0.01 * static_cast<double>(recipe.size() % 50);
    earlier.observe({.recipe = recipe, .score = seconds});
    // As database schema 4 has them: a layout by its steps, and a shape by its number.
    later.observe({recipe, {{"", {{"", {{"shape", 0}}}}}}, seconds});
  }
  EXPECT_EQ(later.propose().value().recipe, earlier.propose().value().recipe);
}

TEST(Surrogate, HopesForLessFromAHintThanFromAnotherFormThatLooksWorse) {
  const auto point = [](int64_t form, int64_t hint, double cycles) {
    return Point{{{{"", "form"}, Decision::Kind::Structure, {}, form},
                  {{"", "hint"}, Decision::Kind::Hint, {}, hint}},
                 0,
                 cycles};
  };
  const Surrogate fitted({{point(0, 0, 100), 1.0}});
  EXPECT_GT(fitted.forecast(point(1, 0, 110)).expectedGain(0),
            fitted.forecast(point(0, 8, 100)).expectedGain(0));
}

TEST(Forecast, ExpectsTheGainOfANormalDistribution) {
  EXPECT_NEAR((Forecast{0, 1}.expectedGain(0)), 0.39894, 1e-5);
  EXPECT_NEAR((Forecast{3, 2}.expectedGain(1)), 2 * 0.083315, 1e-5);
  EXPECT_EQ((Forecast{1, 0}.expectedGain(3)), 2);
  EXPECT_EQ((Forecast{3, 0}.expectedGain(1)), 0);
}

TEST(Surrogate, AddsUpWhatDecisionsGainApartAndLearnsToDoubtTheModel) {
  const auto point = [](int64_t a, int64_t b, double cycles = 100) {
    return Point{
        {{{"", "a"}, Decision::Kind::Form, {}, a}, {{"", "b"}, Decision::Kind::Size, {}, b}},
        0,
        cycles};
  };
  const Surrogate sums({{point(0, 8), 1.0}, {point(1, 8), 0.7}, {point(0, 64), 0.7}});
  EXPECT_LT(sums.forecast(point(1, 64)).mean, sums.forecast(point(1, 8)).mean);
  EXPECT_LT(sums.forecast(point(0, 48)).mean, sums.forecast(point(0, 12)).mean);
  EXPECT_LT(sums.forecast(point(0, 8)).deviation, sums.forecast(point(2, 8)).deviation);

  std::vector<std::pair<Point, double>> scores = {{point(0, 8), 1.0}};
  const auto prefersCheaper = [&] {
    const Surrogate fitted(scores);
    return fitted.forecast(point(99, 8, 50)).mean < fitted.forecast(point(99, 8, 200)).mean;
  };
  EXPECT_TRUE(prefersCheaper());
  for (int i = 1; i < 20; ++i) scores.emplace_back(point(i, 8, 100 + 20 * i), 1 - 0.03 * i);
  EXPECT_FALSE(prefersCheaper());
}

}  // namespace
}  // namespace tunectl::search

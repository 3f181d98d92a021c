// `--gtest_repeat` takes each of these on to further kernels.

#include <gtest/gtest.h>

#include <set>

#include "tests/analysis/kernels.h"

namespace tunectl::analysis {
namespace {

int inputsOf(const std::vector<SmallKernel::Operation>& graph) {
  std::set<int> inputs;
  for (const auto& operation : graph)
    inputs.insert(operation.operands.begin(), operation.operands.end());
  for (const auto& operation : graph) inputs.erase(operation.result);
  return static_cast<int>(inputs.size());
}

TEST(ExhaustivePlay, FindsTheOrderThatLoadsLeast) {
  // In the order given, value 0 is evicted between its two uses.
  const std::vector<SmallKernel::Operation> graph = {{{0, 1}, 5}, {{2, 3}, 6}, {{0, 4}, 7}};
  EXPECT_EQ(optimumOf(graph, 2), 5);
  // Each pair of four values meets, and each load brings about one meeting.
  EXPECT_EQ(
      optimumOf({{{0, 1}, 4}, {{0, 2}, 5}, {{0, 3}, 6}, {{1, 2}, 7}, {{1, 3}, 8}, {{2, 3}, 9}}, 2),
      7);
}

TEST(Bounds, TheLowerIsAtMostTheOptimumOfATinyGraph) {
  static random::Dice dice(1);
  int withReloads = 0;
  for (int played = 0; played < 40;) {
    const SmallKernel kernel(dice);
    const int n = dice.between(2, 3);
    const int m = dice.between(2, 4);
    const auto graph = kernel.graphAt(n, m);
    if (graph.size() > 10) continue;
    ++played;
    SCOPED_TRACE(kernel.text());
    const v1::Analysis analysis =
        analysisOf(kernel.text(), {.sizes = {{"n", n}, {"m", m}}, .words = 4, .simulates = true});
    const int optimum = optimumOf(graph, 4);
    EXPECT_EQ(analysis.inputs().value(), inputsOf(graph));
    EXPECT_EQ(analysis.simulation().instances(), graph.size());
    EXPECT_LE(analysis.brackets(0).lower().value(), optimum);
    EXPECT_LE(optimum, analysis.simulation().optimal());
    withReloads += optimum > inputsOf(graph) ? 1 : 0;
  }
  EXPECT_GT(withReloads, 0);
}

TEST(Bounds, TheSimulationOfTheUpperOnesRecipeLiesBetweenThem) {
  static random::Dice dice(2);
  int farAboveInputs = 0;
  for (int round = 0; round < 40; ++round) {
    const std::string text = SmallKernel(dice).text();
    Question question{.sizes = {{"n", dice.between(25, 50)}, {"m", dice.between(25, 50)}},
                      .words = dice.pick({4, 6, 9, 16, 40})};
    const v1::Bracket bracket = analysisOf(text, question).brackets(0);
    question.recipe = bracket.recipe();
    question.simulates = true;
    SCOPED_TRACE(testing::Message()
                 << text << "\nn=" << question.sizes["n"] << " m=" << question.sizes["m"]
                 << " S=" << question.words << ": " << question.recipe);
    const v1::Analysis analysis = analysisOf(text, question);
    EXPECT_LE(bracket.lower().value(), analysis.simulation().optimal());
    EXPECT_LE(analysis.simulation().optimal(), bracket.upper().value());
    EXPECT_LE(analysis.simulation().optimal(), analysis.simulation().least_recently_used());
    farAboveInputs += bracket.lower().value() > 3 * analysis.inputs().value() ? 1 : 0;
  }
  EXPECT_GT(farAboveInputs, 2);
}

TEST(Bounds, TheUpperIsWithinATenthOfItsSimulationOnRectangularNests) {
  static random::Dice dice(3);
  for (int round = 0; round < 8; ++round) {
    const auto subscripts = [&](const char* first, const char* second) {
      const std::vector<std::string> order = dice.shuffled<std::string>({first, second});
      return "[" + order[0] + "][" + order[1] + "]";
    };
    const std::string text =
        "double a[200][200], b[200][200], c[200][200];\nvoid kernel(int n, int m, int p) {\n"
        "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = 0; k < p; k++) c" +
        subscripts("i", "j") + " += a" + subscripts("i", "k") + " * b" + subscripts("k", "j") +
        ";}";
    const int side = dice.between(4, 9);
    const auto size = [&] { return dice.between(8 * side + 8, 10 * side + 8); };
    Question question{.sizes = {{"n", size()}, {"m", size()}, {"p", size()}},
                      .words = side * side + 2 * side};
    const v1::Bracket bracket = analysisOf(text, question).brackets(0);
    question.recipe = bracket.recipe();
    question.simulates = true;
    const auto simulated = static_cast<double>(analysisOf(text, question).simulation().optimal());
    EXPECT_LE(simulated, bracket.upper().value()) << text << question.recipe;
    EXPECT_LE(bracket.upper().value(), 1.1 * simulated) << text << question.recipe;
  }
}

}  // namespace
}  // namespace tunectl::analysis

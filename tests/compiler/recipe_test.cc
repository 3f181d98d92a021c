// Steps as values, and their text.

#include "compiler/transform/recipe.h"

#include <gtest/gtest.h>

#include "base/files.h"

namespace tunectl::transform {
namespace {

template <typename... Kinds>
void expectUsagesReadBack(const std::variant<Kinds...>& /*any*/) {
  const auto expect = [](const StepKind& kind) {
    const Recipe recipe = parseRecipe(std::string(kind.usage));
    ASSERT_EQ(recipe.size(), 1);
    EXPECT_EQ(&kindOf(recipe[0]), &kind);
    EXPECT_EQ(toString(recipe), kind.usage);
    static const std::string manual = readFile(TUNECTL_SOURCE_DIR "/docs/recipes.md");
    EXPECT_TRUE(manual.find("| `" + std::string(kind.name)) != std::string::npos) << kind.name;
  };
  (expect(Kinds::kDefinition.kind), ...);
}

TEST(StepText, OfEveryKindReadsBackTheSameAndIsInTheManual) { expectUsagesReadBack(Step()); }

TEST(StepText, FillsTheFields) {
  const auto step = std::get<Vector>(parseRecipe("v1: vector(S2.j.1,lag=-1, 24)").at(0));
  EXPECT_EQ(step.loop.statement, "S2");
  EXPECT_EQ(step.loop.loop, "j.1");
  EXPECT_EQ(step.lanes, 24);
  EXPECT_EQ(step.width, std::nullopt);
  EXPECT_EQ(step.lag, -1);
}

TEST(StepText, HasTheFaultyStepMarked) {
  const Recipe recipe = {Reverse{{"S0", "i"}}, Tile{"S0", {{"i", 4}}}, Unroll{{"S0", "i"}}};
  const Location place = diagnose(recipe, 1, "no").location;
  EXPECT_EQ(place.sourceLine.substr(place.column - 1), "tile(S0: i=4); unroll(S0.i)");
}

}  // namespace
}  // namespace tunectl::transform

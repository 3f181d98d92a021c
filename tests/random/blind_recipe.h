#pragma once

#include <string>
#include <vector>

#include "tests/random/dice.h"

namespace tunectl::model {
class Program;
}

namespace tunectl::random {

/// Random steps that name real statements and loops. They are chosen with no look at the
/// dependences, so many recipes are illegal.
std::string blindRecipe(const model::Program& program, Dice& dice, bool isForGpu = false);

/// The kinds of step that blindRecipe() takes for a processor.
std::vector<std::string> stepKinds();

}  // namespace tunectl::random

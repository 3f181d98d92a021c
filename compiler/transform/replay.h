#pragma once

#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"

namespace tunectl::transform {

/// Applies one step, whether or not the result is legal. Throws Misfit, or another InputError where
/// the source is at fault, and the plan is then unusable.
void applyStep(Plan& plan, const Step& step);

/// Whether the step only suits code to a compiler or a processor. Such a step names no region.
bool suitsToBuild(const Step& step);

/// Applies a recipe and checks the result: a plan for each region that it names, or for every
/// region if it names none. Throws InputError where a step does not fit or a dependence breaks.
std::vector<std::optional<Plan>> replay(const model::Program& program, const Recipe& recipe);

}  // namespace tunectl::transform

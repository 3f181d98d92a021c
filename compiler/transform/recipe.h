#pragma once

#include "compiler/transform/steps.h"

namespace tunectl::transform {

using Recipe = std::vector<Step>;

/// Throws InputError.
Recipe parseRecipe(const std::string& text);

std::string toString(const Step& step);
std::string toString(const Recipe& recipe);

const StepKind& kindOf(const Step& step);

/// For `std::ranges::any_of(recipe, is<Vector>)`.
template <typename... Wanted>
bool is(const Step& step) {
  return (std::holds_alternative<Wanted>(step) || ...);
}

/// The statement by which a step finds its region.
std::string statementOf(const Step& step);

/// Says of one step what is wrong with it, with a caret under it in the recipe's text.
Diagnostic diagnose(const Recipe& recipe, size_t step, const std::string& cause);

}  // namespace tunectl::transform

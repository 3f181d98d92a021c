#pragma once

// What the compiler makes of a nest and a recipe, as text that a test can compare.

#include <string>
#include <vector>

#include "tests/random/nest.h"

namespace tunectl::outcome {

/// The loops that the recipe leaves: on each line a loop with its value for each statement inside,
/// a statement with its code, or a pack.
std::string loopsAfter(const random::Nest& nest, const std::string& recipe);

/// Why the nest or the recipe is refused; empty if it is not.
std::string refusalOf(const random::Nest& nest, const std::string& recipe);

/// A line for each recipe whose code, compiled and run at awkward sizes, draws a warning, never
/// runs its rewritten loops or differs from the original. By default the command is a quick one.
std::string faultsOf(const random::Nest& nest, const std::vector<std::string>& recipes,
                     const std::vector<std::string>& command = {});

/// Tunes the function `kernel` of a file, and runs it from a `main` with these statements. Returns
/// what it traces, and how it ended if that was badly.
std::string traceOf(const std::string& file, const std::string& recipe, const std::string& calls);

}  // namespace tunectl::outcome

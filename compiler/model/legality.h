#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// The one legality check. Scalars are already private to their iterations, so a schedule is legal
/// when it keeps the order of every two accesses to an element of which one is a write: each read
/// then sees the write that it saw before, and the last write stays last. Parallel and vector loops
/// keep no order at all.
///
/// Returns the first dependence that the schedule breaks, with a pair of instances that shows it.
std::optional<Diagnostic> findViolation(const Scop& scop, const Schedule& schedule,
                                        const std::string& culprit = "the recipe");

/// The same check, of the dependences among some statements only, with no explanation.
bool keepsDependences(const Scop& scop, const Schedule& schedule,
                      const std::vector<int>& statements);

}  // namespace tunectl::model

#pragma once

#include "compiler/model/plan.h"

namespace tunectl::model {

/// The one legality check: of a plan's order, and then of each of its copies by value flow.
std::optional<Diagnostic> findViolation(const Plan& plan);

/// Of an order alone. Scalars are already private to their iterations, so a schedule is legal
/// when it keeps the order of every two accesses to an element of which one is a write: each read
/// then sees the write that it saw before, and the last write stays last. Parallel and vector loops
/// keep no order at all, nor do a GPU's blocks; its threads keep only that of their barriers.
///
/// Returns the first dependence that the schedule breaks, with a pair of instances that shows it.
std::optional<Diagnostic> findViolation(const Scop& scop, const Schedule& schedule,
                                        const std::string& culprit = "the recipe");

/// The same, of the dependences among some statements only, with no explanation.
bool keepsDependences(const Scop& scop, const Schedule& schedule,
                      const std::vector<int>& statements);

/// Whether data alone say where a store goes, so that lanes take turns at its array.
bool scatters(const Statement& statement, const Access& access);

}  // namespace tunectl::model

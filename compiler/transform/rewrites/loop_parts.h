#pragma once

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {

/// Adds a copy of each of the loop's statements, with that suffix, to the loops around it. Returns
/// their own loop, which has no place in the order yet.
Schedule copyOf(Scop& scop, const LoopRef& loop, const std::string& suffix);

/// Leaves a loop the instances of each statement that lie in `first`. The others get statements of
/// their own, with that suffix, in a copy of the loop that follows it. Returns their numbers, by
/// those of the originals.
std::map<int, int> cutLoop(Scop& scop, const LoopRef& loop, const std::string& suffix,
                           const std::function<isl::set(const Statement&)>& first);

/// Takes the iterator at `place`, which these statements have lost, out of the rows of a node and
/// of all loops inside it.
void dropIterator(Schedule& node, const std::vector<int>& statements, const Scop& scop, int place);

/// Whether it has an instance at the sizes that the tuned code is for.
bool everRuns(const Scop& scop, int statement);
/// Takes the others out of the order.
void dropIdleStatements(Scop& scop);

}  // namespace tunectl::transform

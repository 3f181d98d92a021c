#pragma once

// Which writes a read gets its values from, and whether a copy leaves that as it is. A legal order
// keeps each write on its side of each read, so the original one can tell.

#include "compiler/model/plan.h"

namespace tunectl::model {

/// The instances of a read that may follow a write of their element, in one iteration of the loops.
isl::set instancesFedBy(const Scop& scop, const Use& write, const Use& read, const Loops& loops);

/// Those that are not sure to follow any such write among `uses`.
isl::set instancesUnfed(const Scop& scop, const std::vector<Use>& uses, const Use& read,
                        const Loops& loops);

/// The first of the reads that has such instances, or null.
const Use* unfedRead(const Scop& scop, const std::vector<Use>& uses, const Loops& loops);

/// Holds the difference between any two keys of a copy that are in use at one time.
isl::set gapsBetweenLiveKeys(const Plan& plan, const Copy& copy);

/// Requires that every read, of the copy or of the array, gets the value that it got with no copy,
/// and that the array ends as it did. Returns what is amiss. The plan's order must be legal.
std::optional<Diagnostic> findFault(const Plan& plan, const Copy& copy);

}  // namespace tunectl::model

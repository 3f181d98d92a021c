#pragma once

// Changes to a tree of loops that several rules make, as far as its dependences allow.

#include "search/nest/properties.h"

namespace tunectl::search {

/// The step that puts loops in this order.
transform::Permute permutation(const Draft& draft, const Chain& order);

/// The steps that put each statement of a loop that many iterations behind the one before.
Recipe staggering(const Draft& draft, const Loop& loop, int64_t offset);

/// An affine function of the statement's iterators and of sizes, as steps take it.
transform::Sum sumOf(const poly::Terms& terms, const Statement& statement);

/// Splits a loop into one for each cycle of dependences among its statements.
void distributeLoop(Draft& draft, const Loop& loop, Bodies bodies = Bodies::Split);
/// The same for every loop inside `parent` that holds one of these statements, outermost first.
void distributeInside(Draft& draft, const Loop& parent, const std::vector<int>& statements,
                      Bodies bodies = Bodies::Split);

/// Fuses two neighbouring loops, with the least shift that their dependences need that is a
/// multiple of the granule.
Verdict fusePair(Draft& draft, const Loop& first, const Loop& second, int64_t granule = 1);
/// The same for all neighbours inside a loop that have one depth, of at least `leastDepth`.
void fuseInside(Draft& draft, const Loop& parent, int leastDepth = 1);

/// Skews each loop by the least that lets it be tiled with those before it, as long as the factors
/// add up to no more than `largestSum`. False if it skews none.
bool skewIntoBand(Draft& draft, const Chain& chain, int largestSum);

}  // namespace tunectl::search

#pragma once

// Rules that reshape a tree of loops as far as its dependences allow.

#include "compiler/transform/recipe.h"
#include "search/draft.h"

namespace tunectl::search {

/// Makes every rewrite that frees the order of statements or simplifies their common case.
void rewriteStatements(Draft& draft);

/// Collapses each short innermost loop that, with the loop around it, walks through all its arrays
/// in order. Returns whether there was one.
bool collapseShortLoops(Draft& draft);

/// Where floating point is relaxed: makes the terms of stencils that read ahead updates of their
/// own, offset so that all read one element at a time. Returns whether there were any.
bool splitSums(Draft& draft);

/// What becomes of statements that share an innermost loop.
enum class Bodies {
  Split,
  KeepSweeps,  ///< Those stay together that shared it in the source.
  Keep,
};

/// A loop's statements, grouped and ordered by their dependences within one iteration of `fixed`.
std::vector<std::vector<int>> cyclesInside(const Draft& draft, const LoopName& loop, Bodies bodies,
                                           const std::vector<const Schedule*>& fixed);

/// Whether the source has both statements in the same loops, unrolled ones aside.
bool shareSweep(const Draft& draft, int a, int b);

/// Splits a loop into one for each cycle of dependences among its statements.
void distributeLoop(Draft& draft, const LoopName& loop, Bodies bodies = Bodies::Split);
/// The same for every loop inside `parent` that holds one of these statements, outermost first.
void distributeInside(Draft& draft, const LoopName& parent, const std::vector<int>& statements,
                      Bodies bodies = Bodies::Split);

/// Fuses neighbouring loops of equal depth at every level inside a loop, each with the least shift
/// that its dependences need. With `keepsRows`, innermost loops stay apart.
void fuseInside(Draft& draft, const LoopName& parent, bool keepsRows = false);
/// Fuses the outermost loops of neighbouring nests that share a matrix, along its rows.
void fuseNestsThatShare(Draft& draft);

/// The steps that put each statement of a loop that many iterations behind the one before.
std::vector<std::string> staggering(const Draft& draft, const LoopName& loop, int64_t offset);

/// Skews the loops perfectly nested in a loop by the least that lets them be tiled together.
void skewForTiling(Draft& draft, const LoopName& loop);

/// Makes a band of an imperfect loop and the deepest loop in it, if that is legal.
bool sinkOntoDiagonal(Draft& draft, const LoopName& nest);

/// Takes the order that isl's scheduler finds for these whole nests, if it finds one in time.
bool scheduleWithIsl(Draft& draft, const std::vector<int>& statements);

/// The most loops, other than those of register tiles, on a way down from the node.
int depthOf(const Schedule& node);

/// A row of the statement, as the `schedule` step spells it.
transform::Argument sumOf(const poly::Terms& terms, const model::Statement& statement);

/// The dependent pairs among a loop's statements, within one iteration of the loops around it.
struct Pairs {
  int source;
  int sink;
  isl::set set;
};
std::vector<Pairs> pairsInside(const Draft& draft, const LoopName& loop);

/// How many of the first loops of a chain can be permuted at will.
size_t permutableDepth(const Draft& draft, const std::vector<LoopName>& chain);
/// The same for its last loops.
size_t bandAtEnd(const Draft& draft, std::vector<LoopName> chain);

/// Whether no dependence inside `nest` crosses a loop that holds all its statements.
bool isFree(const Draft& draft, const LoopName& nest, const LoopName& loop);
/// Takes the free loops out of the chain's later bands into its first.
std::vector<LoopName> raiseFreeLoops(Draft& draft, std::vector<LoopName> chain);

}  // namespace tunectl::search

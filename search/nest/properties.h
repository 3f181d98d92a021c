#pragma once

// What rules ask of a nest: its dependences, and how its accesses move.

#include "compiler/model/dependences.h"
#include "search/nest/draft.h"

namespace tunectl::search {

/// The most loops, other than those of register tiles, on a way down from the node.
int depthOf(const Schedule& node);

/// Whether it is an innermost loop of constant length, no longer than a filter or a small tensor.
bool isShort(const Draft& draft, const Loop& loop);
bool hasShortLoops(const Draft& draft, const Loop& parent);

/// The dependent pairs among a loop's statements, within one iteration of the loops around it.
struct Pairs {
  int source;
  int sink;
  isl::set set;

  /// By how much a loop's value is later for the sink.
  isl::aff gapAlong(const Schedule& loop) const { return model::distance(loop, source, sink); }
};
std::vector<Pairs> pairsInside(const Draft& draft, const Loop& loop);

/// How many of the first loops of a chain can be permuted at will, and so form a *band*.
size_t permutableDepth(const Draft& draft, const Chain& chain);
inline bool isBand(const Draft& draft, const Chain& chain) {
  return permutableDepth(draft, chain) == chain.size();
}
/// The same for its last loops.
size_t bandAtEnd(const Draft& draft, Chain chain);

/// Whether no dependence inside `nest` crosses a loop that holds all its statements.
bool isFree(const Draft& draft, const Loop& nest, const Loop& loop);

/// How many of the first loops of an outermost chain write the same elements again in each
/// iteration, or every few, as time steps do.
size_t repeatsOf(const Draft& draft, const Chain& chain);

/// By how much each of them delays the chain's next loop, where those form a band around loops that
/// are not skewed, or around the points and ends of a line; else 0.
int64_t skewOfWave(const Draft& draft, Chain chain);

/// Its subscripts that are numbers in every access to the array, and so choose among fields.
std::vector<int64_t> planeOf(const Scop& scop, const Access& access);

/// Whether all that a statement writes lies on a face, an edge, a diagonal or an end of its field.
bool writesBoundary(const Draft& draft, int statement);

/// Whether it is a write whose vectors must not touch the lanes that data leave alone.
bool storesUnderMask(const Draft& draft, int statement, const Access& access);

/// Whether the source has both statements in the same loops, unrolled ones aside.
bool shareSweep(const Draft& draft, int a, int b);

/// The outermost loops in which any further loop is over a window or a sum, and not over what
/// statements assign.
std::vector<Loop> bodiesIn(const Draft& draft, const Loop& parent);

/// What becomes of statements that share an innermost loop.
enum class Bodies {
  Split,
  KeepSweeps,  ///< Those stay together that shared it in the source.
  Keep,
};

/// A loop's statements, grouped and ordered by their dependences within one iteration of `fixed`.
/// `isInTile` counts on a loop over its tiles that is yet to be made.
std::vector<std::vector<int>> cyclesInside(const Draft& draft, const Loop& loop, Bodies bodies,
                                           const Loops& fixed, bool isInTile = false);

/// An access in terms of the loops that are now around its statement, which go by their depth.
struct Motion {
  int statement;
  const Access* access;
  std::vector<int64_t> constants;             ///< By subscript.
  std::vector<std::vector<int64_t>> strides;  ///< By subscript, then by loop.
  std::set<size_t> hidden;  ///< The loops that it follows through a clamp or a wrap-around.

  bool changesRowAlong(size_t loop) const;
  bool changesColumnAlong(size_t loop) const {
    return !strides.empty() && strides.back()[loop] != 0;
  }
};
std::vector<Motion> motionsOf(const Draft& draft, const std::vector<int>& statements);

}  // namespace tunectl::search

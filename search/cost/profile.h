#pragma once

#include "search/nest/draft.h"

namespace tunectl::search {

inline constexpr int kNoLoop = -1;

/// The constants of an access, by subscript.
using Offsets = std::vector<int64_t>;

/// Accesses to one array whose subscripts differ by constants only.
struct Family {
  /// Each read gets a pack of its own, which does not pay for the many of a stencil.
  static constexpr size_t kMostPacks = 2;
  static constexpr int64_t kLargestStruct = 128;  ///< In bytes. Any longer is a row.

  std::string array;
  int elementSize;
  bool isBuffer;       ///< A temporary or a stage, which is laid out to suit its lanes.
  bool unitStride;     ///< Of its last subscript.
  int64_t fields = 0;  ///< Of its type that the region uses, in the struct that it is a field of.
  bool isRecord = false;  ///< Of structs, to be staged by field. Its rows stay rows.
  bool isMasked = false;  ///< A branch decides which of the user's elements are stored.
  /// The first cache that still has its elements, from a nest before or from its own last use.
  size_t residentIn = SIZE_MAX;
  std::vector<std::vector<int64_t>> coefficients;  ///< By subscript, then by loop of the chain.
  std::vector<std::vector<int64_t>> around;        ///< The same, by loop around the chain.
  /// By loop, in elements of memory; 0 where that is not constant.
  std::vector<int64_t> steps;
  std::vector<int64_t> likelySteps;  ///< The same, at the target's sizes.
  /// The loops whose next iteration passes over the same elements, outermost first.
  std::vector<int> revisitedBy;
  std::set<int64_t> hidden;  ///< The loops along which some access is not known to be regular.
  std::set<Offsets> reads;
  std::set<Offsets> writes;
  /// The statements that read it and may have it packed, each with the name that `pack` takes.
  std::vector<std::pair<int, std::string>> packable;

  bool canBePacked() const {
    return !packable.empty() && packable.size() <= kMostPacks && writes.empty();
  }
  /// Only a matrix that the loops pass over several times repays its copies.
  bool canBeStaged() const { return !isBuffer && coefficients.size() > 1 && !revisitedBy.empty(); }
  bool dependsOn(int64_t loop) const;
  bool staysInRowAlong(int64_t loop) const;
  /// Whether a step of the loop moves to the next element in memory, or the one before.
  bool isContiguousAlong(int64_t loop) const;
  /// Whether the loop goes through memory in order: along a row, or an array of structs.
  bool streamsAlong(int64_t loop) const;
  Offsets moved(Offsets offsets, int64_t loop, int64_t steps) const;
};

/// What the models need to know of perfectly nested loops around statements.
struct Profile {
  struct Loop {
    int64_t extent;
    std::optional<int64_t> first;  ///< Its lowest value, where that is constant.
    size_t band = 0;               ///< The first of the neighbours with which it can be permuted.
    bool isFree = true;            ///< No dependence crosses it, so it may go anywhere.
    bool carries = false;      ///< A dependence joins two of its iterations, all else being equal.
    bool blocksLanes = false;  ///< The same, but for updates, which lanes can make in turn.
    bool chains = false;       ///< The same, among the statements that take the time.
    bool hasGaps = false;      ///< Such a statement runs only in every so many of its iterations.
    bool folds = false;        ///< Its iterations fold terms into one element, in any order.
  };
  std::vector<Loop> loops;
  std::vector<int64_t> around;  ///< The extents of the loops around it, from the last tile loop on.
  std::vector<Family> families;
  double instances = 0;   ///< Of the busiest statement, in all.
  double operations = 0;  ///< In one iteration, a multiply-add counting once.
  double divisions = 0;
  /// Those of both that depend on what the innermost loop's last iteration has left in one element.
  double operationsInTurn = 0;
  double divisionsInTurn = 0;
  double rareCalls = 0;  ///< They take no time, but much code.
  double latency = 0;    ///< Cycles from reading a value that the nest writes to writing the next.
  int widestValue = 1;
  bool vectorizable = true;
  bool hasRegularBody = true;
  /// All that lanes would do in turn is to keep records, such as minima, which they test at once.
  bool onlyKeepsRecords = false;
  bool takesPaths = false;  ///< Its vectors share nothing with their neighbours.
  /// It has a loop whose length depends on data. All else is counted as if it ran once.
  bool loopsOnData = false;
  double loadsByLane = 0;  ///< In such a loop, from places that differ from lane to lane.
  /// In one run of the loops, of the user's arrays of which each point takes new elements.
  double streamedBytes = 0;
  double freshBytes =
      0;  ///< Of the temporaries that it is the first to touch, too large for a cache.
  double borderCycles = 0;  ///< In all, of clamped borders, which run in scalars.

  /// In one run of the loops.
  double points() const;
  /// Whether all that the nest writes stays in place through the loop.
  bool accumulatesOver(int64_t loop) const;
  /// Whether the loop cannot simply move inside all the others.
  bool isPinned(int64_t loop) const {
    return loops[loop].band != loops.back().band && !loops[loop].isFree;
  }
  /// The first and last loop of the longest band.
  std::pair<int, int> longestBand() const;
};

Profile profileOf(const Draft& draft, const Chain& chain);

}  // namespace tunectl::search

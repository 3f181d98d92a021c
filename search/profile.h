#pragma once

#include "search/draft.h"
#include "search/search.h"

namespace tunectl::search {

/// Accesses to one array whose subscripts differ by constants only.
struct Family {
  std::string array;
  int elementSize;
  bool isBuffer;    ///< A temporary or a stage, which is laid out to suit its lanes.
  bool unitStride;  ///< Of its last subscript.
  std::vector<std::vector<int64_t>> coefficients;  ///< By subscript, then by loop of the chain.
  std::vector<std::vector<int64_t>> around;        ///< The same, by loop around the chain.
  std::set<std::vector<int64_t>> reads;            ///< The constants, by subscript.
  std::set<std::vector<int64_t>> writes;
  /// The statements that read it and may have it packed, each with the name that `pack` takes.
  std::vector<std::pair<int, std::string>> packable;

  /// Each read gets a pack of its own, which does not pay for the many of a stencil.
  bool canBePacked() const { return !packable.empty() && packable.size() <= 2 && writes.empty(); }
  /// Only a matrix that the loops pass over several times repays its copies.
  bool canBeStaged(size_t loops) const {
    return !isBuffer && coefficients.size() > 1 && coefficients.size() < loops;
  }
  bool dependsOn(int loop) const;
  /// Whether a step of the loop moves to the next element in memory, or the one before.
  bool isContiguousAlong(int loop) const;
  bool staysInRowAlong(int loop) const;
};

/// What the models need to know of perfectly nested loops around statements.
struct Profile {
  struct Loop {
    int64_t extent;
    std::optional<int64_t> first;  ///< Its lowest value, where that is constant.
    size_t band = 0;               ///< Neighbours with one number can be permuted.
    bool isFree = true;            ///< No dependence crosses it, so it may go anywhere.
    bool carries =
        false;  ///< A dependence joins two of its iterations, all other loops being equal.
    bool chains = false;  ///< The same, among the statements that take the time.
    bool folds = false;   ///< Its iterations fold terms into one element, in any order.
  };
  std::vector<Loop> loops;
  std::vector<int64_t> around;  ///< The extents of the loops around it, from the last tile loop on.
  std::vector<Family> families;
  double instances = 0;   ///< Of the busiest statement, in all.
  double operations = 0;  ///< In one iteration, a multiply-add counting once.
  double divisions = 0;
  double latency = 0;  ///< Cycles from reading a value that the nest writes to writing the next.
  int widestValue = 1;
  bool vectorizable = true;
  bool hasRegularBody = true;
};

/// Whether all that the nest writes stays in place through the loop.
bool accumulatesOver(const Profile& profile, int loop);

Profile profileOf(const Draft& draft, const std::vector<LoopName>& chain, const Target& target);

}  // namespace tunectl::search

#pragma once

#include "search/rules/rules.h"

namespace tunectl::search {

/// What is known of one chain of loops, which many variants share.
struct Analysis {
  Profile profile;
  std::vector<RegisterTile> suitableTiles;
};

/// Perfectly nested loops with no further loop inside, as rules tune them. They go by their places
/// in the chain as it stood at the start, when its free loops had been raised into its first band.
class InnermostNest {
 public:
  InnermostNest(Tuning& tuning, const Chain& loops);

  Topic about(const std::string& what) const { return {draft.nameOf(chain[0].statement), what}; }
  /// A statement's copy of the loop, which distribution may have parted from the others'.
  const Loop& loopOf(int statement, int64_t place) const { return chains_.at(statement)[place]; }

  /// Asks for the size of a loop's tiles, and adds that cut unless the answer is none.
  void askCut(const std::string& what, int loop, int64_t usual, int64_t below, Cuts& cuts) const;
  /// The loops in a tile: a streaming one first, then those that the accumulators do not outlast.
  std::vector<int> orderWith(int streaming) const;
  /// The iterations of the register tile's innermost loop, within a cache tile.
  int64_t rowLength() const;
  bool isOrdered() const { return !arrangement.order.empty(); }
  void orderLoops(int streaming = kNoLoop);
  /// Tiles ordered loops of one band. The loops over tiles go outside all from `first` on.
  void cut(const Cuts& cuts, int first);
  /// The place for a copy inside that many of the chain's loops and the loops over its tiles.
  transform::LoopName siteAt(int statement, size_t depth) const;

  Draft& draft;
  Chooser& chooser;
  const Chain chain;
  const std::vector<int> statements;
  const size_t depthOutside;
  const std::optional<Tuning::Wave> wave;
  const double mostInstances;  ///< Of any statement of the unit.
  const Analysis& analysis;
  const Profile& profile = analysis.profile;
  Arrangement arrangement;
  RegisterTile& tile = arrangement.tile;

 private:
  std::map<int, Chain> chains_;
};

}  // namespace tunectl::search

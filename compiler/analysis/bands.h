#pragma once

#include "compiler/analysis/formula.h"
#include "compiler/analysis/ioub/ioub.h"

namespace tunectl::analysis {

struct Loads {
  double value = 0;
  Polynomial formula;  ///< Leaves out what the tiles at the edges add.

  Loads& operator+=(const Loads& more) {
    return *this = {value + more.value, formula + more.formula};
  }
};

/// The loads of a statement that keeps nothing from one instance to the next.
Loads loadsWithoutReuse(const Statement& statement, const Sizes& values);

/// Some perfectly nested loops of a plan, as IOUB sees them. What lies inside the last of them is
/// taken whole, and nothing is kept across the loops around the first.
class PlacedBand {
 public:
  /// `count` of the statement's loops, after its first `outer`. They must have an iteration.
  /// With no values, whatever grows with the sizes is taken to be very long.
  PlacedBand(const Plan& plan, int statement, size_t outer, size_t count, Sizes values);

  /// With the extents of the box around its iterations.
  const Band& band() const { return band_; }
  /// What is left of a memory once each access through data has a word.
  Cache cacheOf(int64_t words) const { return {words - streams_}; }

  /// No fewer than optimal replacement needs, and infinite where a tile does not fit. Tiles start
  /// at multiples of their size, and a loop that one tile covers is not cut.
  Loads loads(const Tiling& tiling, int64_t words) const;

 private:
  void addAccesses(const Plan& plan, int statement);
  /// The counters around the band, and then those of some of its loops.
  isl::set project(const isl::set& points, const std::vector<int>& loops) const;
  /// How many tiles along these loops may hold an iteration.
  Loads tilesAlong(std::vector<int> loops, const Tiling& tiling) const;

  int outer_;
  int depth_;
  Sizes values_;
  Band band_;
  std::vector<int64_t> firsts_;  ///< Of the box.
  /// For each array of the band and each subscript: its factors, and what the band leaves of it.
  struct Offset {
    std::vector<int64_t> factors;
    std::map<std::string, int64_t> symbols;  ///< The factors of those that have no value.
    int64_t lowest;
    int64_t highest;
  };
  std::vector<std::vector<Offset>> offsets_;
  isl::set points_;   ///< Of the counters around the band and in it, at the values.
  isl::set general_;  ///< The statement's own, at any sizes.
  int64_t streams_ = 0;
  Loads streamed_;
};

/// The same tiling, where these loops take one iteration at a time and keep their order.
Tiling pinning(Tiling tiling, const std::vector<bool>& pinned);

}  // namespace tunectl::analysis

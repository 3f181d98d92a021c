#pragma once

#include "compiler/analysis/ioub/ioub.h"
#include "search/cost/register_tile.h"

namespace tunectl::search {

using analysis::NestLoop;

/// The estimates for some statements.
struct Cost {
  double cycles = 0;
  std::vector<double> traffic;  ///< Bytes loaded into each cache.

  void add(const Cost& other);
};

/// The least multiple of the granule that reaches the size.
inline int64_t roundedUp(int64_t size, int64_t granule) {
  return (size + granule - 1) / granule * granule;
}

/// Loops of a chain, each with the size of its tiles, outermost first.
using Cuts = std::vector<NestLoop>;

/// What the rules make of a profile's loops.
struct Arrangement {
  RegisterTile tile;
  Cuts cuts;
  std::vector<int> order;  ///< Of the loops inside a cache tile.
  std::vector<const Family*> packed;

  /// The loops over tiles, and then those in a tile.
  Cuts nest() const;
};

/// With the traffic into so many of the caches.
Cost costOf(const Profile& profile, const Arrangement& arrangement, const Target& target,
            size_t caches = SIZE_MAX);

/// Of loading so many bytes into each cache from that one on, beside other work.
Cost costOfStream(double bytes, size_t firstCache, const Target& target);

/// IOUB's tilings for one cache of the loops `first` to `last`, best first.
std::vector<Cuts> solveTiles(const Profile& profile, const RegisterTile& tile, int first, int last,
                             size_t cache, const Target& target);

/// Where a pack may lie, by how many loops of an arrangement's nest are around it.
struct PackDepths {
  int least;  ///< Outside all the loops that share it.
  int usual;  ///< Just outside the first loop of a tile that reuses it; else outside that tile.
};
PackDepths depthsOfPack(const Profile& profile, const Family& family, const Cuts& nest);

/// The cycles that it takes to fill a pack, at its least depth in such a nest.
double cyclesToPack(const Profile& profile, const Family& family, const Cuts& nest);

}  // namespace tunectl::search

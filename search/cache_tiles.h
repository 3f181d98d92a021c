#pragma once

#include "compiler/analysis/ioub.h"
#include "search/register_model.h"

namespace tunectl::search {

/// The estimates for some statements.
struct Cost {
  double cycles = 0;
  std::vector<double> traffic;  ///< Bytes loaded into each cache.

  void add(const Cost& other);
};

/// What a tile size must be a multiple of, for each loop.
std::vector<int64_t> granulesOf(const Profile& profile, const RegisterTile& tile);

/// IOUB's tilings for one cache of the loops `first` to `last`, best first. Loops are numbered from
/// `first`.
std::vector<analysis::Tiling> solveTiles(const Profile& profile, const RegisterTile& tile,
                                         int first, int last, size_t cache, const Target& target);

/// Where a pack may lie, by how many loops are around it.
struct PackDepths {
  int least;  ///< Outside all the loops that share it.
  int usual;  ///< Just outside the first loop of a tile that reuses it; else outside that tile.
};

/// `nest` lists the tile loops, and then every loop of the chain.
PackDepths depthsOfPack(const Profile& profile, const Family& family,
                        const std::vector<analysis::NestLoop>& nest);

/// The cycles that it takes to fill a pack, at its least depth in such a nest.
double cyclesToPack(const Profile& profile, const Family& family,
                    const std::vector<analysis::NestLoop>& nest);

Cost costOf(const Profile& profile, const RegisterTile& tile,
            const std::vector<analysis::NestLoop>& nest, const Target& target);

}  // namespace tunectl::search

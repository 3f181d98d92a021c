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

/// The cycles that it takes to fill a pack, which lies as far out as `nest` allows. That lists the
/// tile loops, and then every loop of the chain.
double cyclesToPack(const Profile& profile, const Family& family,
                    const std::vector<analysis::NestLoop>& nest);

Cost costOf(const Profile& profile, const RegisterTile& tile,
            const std::vector<analysis::NestLoop>& nest, const Target& target);

}  // namespace tunectl::search

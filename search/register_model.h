#pragma once

#include "search/profile.h"

namespace tunectl::search {

/// Loops are places in the profile's chain, and -1 is none.
struct RegisterTile {
  int64_t inner = 0;  ///< The loop that stays innermost.
  int64_t vector = -1;
  int64_t lanes = 1;  ///< Of one vector.
  int64_t vectors = 1;
  int64_t jam = -1;
  int64_t copies = 1;
  double cycles = 0;  ///< Estimated for one instance, with its data in the nearest cache.
};

/// Whether the copies, or the lanes, must trail each other to be independent.
bool copiesLag(const Profile& profile, const RegisterTile& tile);
bool lanesLag(const Profile& profile, const RegisterTile& tile);

/// How much further than they must the lanes had best trail. A vector load stalls where it spans a
/// recent store, so lanes that transpose rows in place keep a whole strip apart.
int64_t slackOfLanes(const Profile& profile, const RegisterTile& tile);

/// Whether a skewed copy would spare the lanes their gathers, sweep after sweep.
bool isWorthStaging(const Profile& profile, const Family& family, const RegisterTile& tile);

/// Whether a pack of the family would be read more than once.
bool isWorthPacking(const Profile& profile, const Family& family, const RegisterTile& tile);

/// A tile's cycles count on the packs that are worth making. This multiplies them, to forgo one.
double slowdownWithoutPack(const Profile& profile, const Family& family, const RegisterTile& tile,
                           const Target& target);

/// Every tile that suits the nest, cheapest first.
std::vector<RegisterTile> registerTiles(const Profile& profile, const Target& target);

}  // namespace tunectl::search

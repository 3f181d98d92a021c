#pragma once

// Register tiles, and how each would reach a nest's arrays.

#include "search/cost/profile.h"

namespace tunectl::search {

/// Loops are places in the profile's chain.
struct RegisterTile {
  int64_t inner = 0;  ///< The loop that stays innermost.
  int64_t vector = kNoLoop;
  int64_t lanes = 1;  ///< Of one vector.
  int64_t vectors = 1;
  int64_t jam = kNoLoop;
  int64_t copies = 1;
  double cycles = 0;    ///< Estimated for one instance, with its data in the nearest cache.
  double streams = 0;   ///< The rows that it walks at once.
  double crowding = 1;  ///< How much slower memory is for that.

  int64_t allLanes() const { return lanes * vectors; }
  int64_t bodies() const { return vectors * copies; }
  /// How many iterations of a loop it covers.
  int64_t sizeAlong(int64_t loop) const {
    return (loop == vector ? allLanes() : 1) * (loop == jam ? copies : 1);
  }
};

/// Whether the copies, or the lanes, must trail each other to be independent.
bool copiesLag(const Profile& profile, const RegisterTile& tile);
bool lanesLag(const Profile& profile, const RegisterTile& tile);

/// Lanes that lag would gather. A skewed copy spares them that, and is repaid where a loop of the
/// same band, outside the tile's, passes over the family again and again. Returns that loop.
std::optional<int> loopToStageFor(const Profile& profile, const Family& family,
                                  const RegisterTile& tile);

/// Whether a pack would give the family a better layout, and be read often enough.
bool isWorthPacking(const Profile& profile, const Family& family, const RegisterTile& tile);

/// How a tile's vectors get at a family, given the copies that are worth making.
struct Reach {
  bool isDense;              ///< It lies in the order of its use.
  bool gathers;              ///< Its lanes are not side by side.
  bool transposes;           ///< Yet the copies or the fields fill a square, loaded by rows.
  int64_t stride = 0;        ///< Or they lie so few elements apart that whole vectors are shuffled.
  bool interleaves = false;  ///< Its columns share those, and its stores fill all the gaps.
};
Reach reachOf(const Profile& profile, const Family& family, const RegisterTile& tile,
              bool mayPack = true);

/// Of one instance, by register_model.cc. It counts on the packs that are worth making, but for
/// one.
double cyclesOf(const Profile& profile, const RegisterTile& tile, const Machine& machine,
                const Family* unpacked = nullptr);

/// The tile with its estimates filled in.
RegisterTile estimated(const Profile& profile, RegisterTile tile, const Machine& machine);

/// Whether each run of the loops takes its data from beyond a core's own caches, in any order.
bool streamsFromAfar(const Profile& profile, const Machine& machine);

/// Every tile that suits the nest, cheapest first.
std::vector<RegisterTile> registerTiles(const Profile& profile, const Target& target);

}  // namespace tunectl::search

// The cycles of one iteration of a register tile: the busiest of the arithmetic, load and store
// ports, or the chain of dependent operations if that is longer. The figures are those of a recent
// x86 or Arm server core, and only have to rank tiles.

#include "search/register_model.h"

#include <algorithm>
#include <cmath>

namespace tunectl::search {
namespace {

using Offsets = std::vector<int64_t>;

constexpr double kArithmeticPorts = 2;
constexpr double kLoadPorts = 2;
constexpr double kCyclesPerDivision = 5;
constexpr double kLoopOverhead = 1;
constexpr double kGatherCost = 1.3;  ///< For each lane, in loads.
/// The rows that a core's prefetcher follows at once.
constexpr double kMostStreams = 10;
/// Of an access that starts a new cache line in every iteration.
constexpr double kStrideCost = 2.5;
/// Larger tiles take compilers too long, and overflow the instruction cache.
constexpr double kMostOperations = 400;
constexpr double kCyclesOnEdge = 1;  ///< For each operation.
constexpr int64_t kTypicalInnerTrip = 128;

Offsets moved(Offsets offsets, const Family& family, int64_t loop, int64_t steps) {
  for (size_t i = 0; loop >= 0 && i < offsets.size(); ++i)
    offsets[i] += steps * family.coefficients[i][loop];
  return offsets;
}

/// The distinct vectors or scalars that the whole tile accesses.
std::set<Offsets> spread(const std::set<Offsets>& offsets, const Family& family,
                         const RegisterTile& tile, int lanes, int64_t lag) {
  std::set<Offsets> all;
  for (const Offsets& one : offsets) {
    for (int64_t copy = 0; copy < tile.copies; ++copy) {
      const Offsets row = moved(
          moved(one, family, tile.jam, copy * (tile.jam == tile.vector ? lanes * tile.vectors : 1)),
          family, tile.inner, -copy * lag);
      for (int64_t vector = 0; vector < tile.vectors; ++vector)
        all.insert(moved(row, family, tile.vector, vector * lanes));
    }
  }
  return all;
}

double cyclesOf(const Profile& profile, const RegisterTile& tile, const Target& target) {
  const int lanes = static_cast<int>(tile.lanes);
  const bool lanesLag = needsLag(profile, tile.vector, tile.inner);
  const int64_t lag = needsLag(profile, tile.jam, tile.inner) ? 2 : 0;
  const auto bodies = static_cast<double>(tile.copies * tile.vectors);
  const auto trip =
      static_cast<double>(std::min(profile.loops[tile.inner].extent, kTypicalInnerTrip));
  double loads = 0;
  double stores = 0;
  double once = 0;
  double held = 2;
  double passing = 0;
  double streams = 0;
  for (const Family& family : profile.families) {
    const bool packed = isWorthPacking(profile, family, tile);
    const bool gathers =
        (family.dependsOn(tile.vector) && !packed && !family.isContiguousAlong(tile.vector)) ||
        (lanesLag && family.dependsOn(tile.inner));
    const auto reads = spread(family.reads, family, tile, lanes, lag);
    const auto writes = spread(family.writes, family, tile, lanes, lag);
    // Whole rows are loaded and transposed where the copies fill a square.
    const bool transposes =
        gathers && tile.copies % lanes == 0 && family.isContiguousAlong(tile.jam);
    const double each = transposes ? std::log2(lanes) : gathers ? kGatherCost * lanes : 1;
    if (!family.dependsOn(tile.inner)) {
      held += static_cast<double>(std::max(reads.size(), writes.size()));
      once += each * static_cast<double>(reads.size() + writes.size()) * 2;
      continue;
    }
    // What the iteration before has loaded or stored is still in a register.
    const int64_t step = (tile.vector == tile.inner ? lanes * tile.vectors : 1) *
                         (tile.jam == tile.inner ? tile.copies : 1);
    const auto fresh = static_cast<double>(std::ranges::count_if(reads, [&](const Offsets& one) {
      const Offsets next = moved(one, family, tile.inner, step);
      return !reads.contains(next) && !writes.contains(next);
    }));
    const bool walksMemory = packed || family.isContiguousAlong(tile.inner);
    const bool shares = family.isContiguousAlong(tile.jam) && tile.copies > 1;
    const double stride =
        walksMemory ? 0 : kStrideCost / (shares ? static_cast<double>(tile.copies) : 1);
    loads += fresh * (each + stride * (gathers && family.isContiguousAlong(tile.inner) ? 0 : 1));
    stores += static_cast<double>(writes.size()) * (each + stride);
    if (!packed && family.isContiguousAlong(tile.inner)) {
      streams += static_cast<double>(
          (gathers ? lanes * tile.vectors : 1) *
          (tile.jam != tile.inner && family.dependsOn(tile.jam) ? tile.copies : 1));
    }
    if (family.dependsOn(tile.vector) && !family.dependsOn(tile.jam))
      passing += static_cast<double>(reads.size());
  }
  const double spilled =
      std::max(0.0, held + (tile.copies > 1 ? passing : 0) - target.vectorRegisters);
  const double divisions = profile.divisions * bodies * kCyclesPerDivision * (lanes > 1 ? 2 : 1);
  double cycles = std::max(
      {profile.operations * bodies / kArithmeticPorts, loads / kLoadPorts, stores, divisions});
  cycles += 0.15 * (loads + stores) + 2 * spilled;
  if (profile.loops[tile.inner].carries) {
    cycles = std::max(cycles, 1.3 * profile.latency *
                                  static_cast<double>(tile.jam == tile.inner ? tile.copies : 1));
  }
  if (profile.loops[tile.inner].folds) {
    cycles = std::max(cycles, 1.3 * profile.latency);
    if (tile.vector >= 0 && profile.loops[tile.vector].folds) once += 2 * bodies * lanes;
  }
  cycles = (cycles + kLoopOverhead +
            (once + 20) / trip * static_cast<double>(tile.vector == tile.inner ? lanes : 1)) /
           (bodies * lanes);

  cycles *= std::sqrt(std::max(1.0, streams / kMostStreams));

  // Partial tiles run slowly. A loop whose start moves has one at each end.
  for (const auto& [loop, size] :
       {std::pair(tile.vector, lanes * tile.vectors), std::pair(tile.jam, tile.copies)}) {
    if (loop < 0) continue;
    const int64_t extent = profile.loops[loop].extent;
    const int64_t partial = profile.loops[loop].first ? extent % size : size - 1;
    cycles *= 1 + 2 * static_cast<double>(partial) / static_cast<double>(extent);
  }
  // While lagging copies start and finish, they run one by one.
  const int64_t ramp = (lanesLag ? 2 * lanes * tile.vectors : 0) + lag * tile.copies;
  cycles += kCyclesOnEdge * (profile.operations + profile.divisions) *
            std::min(1.0, static_cast<double>(ramp) /
                              static_cast<double>(profile.loops[tile.inner].extent));
  return cycles;
}

}  // namespace

bool needsLag(const Profile& profile, int64_t loop, int64_t inner) {
  if (loop < 0 || loop == inner) return false;
  return profile.loops[loop].band != profile.loops[inner].band ||
         (profile.loops[loop].carries && profile.loops[inner].carries);
}

bool isWorthPacking(const Profile& profile, const Family& family, const RegisterTile& tile) {
  constexpr int64_t kLeastReuse = 48;
  if (family.packable.empty() || !family.writes.empty() || !family.dependsOn(tile.inner))
    return false;
  if (tile.vector == tile.inner && family.isContiguousAlong(tile.inner)) return false;
  if (!family.dependsOn(tile.vector) && (tile.jam == tile.inner || !family.dependsOn(tile.jam)) &&
      family.isContiguousAlong(tile.inner))
    return false;
  for (int loop = 0; loop < std::ssize(profile.loops); ++loop) {
    if (!family.dependsOn(loop) && profile.loops[loop].extent >= kLeastReuse &&
        profile.loops[loop].band == profile.loops[tile.inner].band) {
      return true;
    }
  }
  return false;
}

std::vector<RegisterTile> registerTiles(const Profile& profile, const Target& target) {
  const int64_t count = std::ssize(profile.loops);
  const int64_t mostLanes = target.vectorBytes / profile.widestValue;
  const double work =
      profile.operations + profile.divisions + static_cast<double>(profile.families.size());
  std::vector<RegisterTile> tiles;
  const auto consider = [&](RegisterTile tile) {
    const int64_t bodies = tile.vectors * tile.copies;
    if ((bodies > 1 && work * static_cast<double>(bodies) > kMostOperations) ||
        bodies > target.vectorRegisters ||
        (tile.vector >= 0 &&
         tile.vectors * tile.lanes > std::max(profile.loops[tile.vector].extent, tile.lanes)) ||
        (tile.jam >= 0 && tile.copies > profile.loops[tile.jam].extent)) {
      return;
    }
    tile.cycles = cyclesOf(profile, tile, target);
    tiles.push_back(tile);
  };
  const auto withEveryJam = [&](RegisterTile tile) {
    consider(tile);
    for (tile.jam = 0; tile.jam < count; ++tile.jam) {
      if (tile.jam == tile.vector || (tile.jam == tile.inner && tile.vector < 0)) continue;
      for (const int64_t copies : {2, 3, 4, 5, 6, 8, 12, 16}) {
        tile.copies = copies;
        consider(tile);
      }
    }
  };
  for (int64_t inner = count;
       inner-- > 0 && profile.loops[inner].band == profile.loops.back().band;) {
    for (int64_t vector = -1; vector < count; ++vector) {
      if (vector >= 0 && (!profile.vectorizable || mostLanes < 2 ||
                          (profile.loops[vector].folds && !profile.loops[inner].folds) ||
                          (profile.loops[vector].carries && !needsLag(profile, vector, inner)))) {
        continue;
      }
      if (vector < 0) withEveryJam({inner});
      // Half-width vectors suit short loops, and cores that slow down for full ones.
      for (const int64_t lanes : {mostLanes, mostLanes / 2}) {
        for (int64_t vectors = 1; vector >= 0 && lanes >= 2 && vectors <= 5; ++vectors)
          withEveryJam({inner, vector, lanes, vectors});
      }
    }
  }
  std::ranges::stable_sort(tiles, {}, &RegisterTile::cycles);
  return tiles;
}

}  // namespace tunectl::search

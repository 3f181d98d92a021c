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
constexpr double kCrossingRows = 2.5;
/// Larger tiles take compilers too long, and overflow the instruction cache.
constexpr double kMostOperations = 400;
constexpr int kMostXforCopies = 8;     ///< Each is a nest that someone may want to read.
constexpr double kCyclesToEnter = 20;  ///< An innermost loop.
/// In iterations of the source, once cache tiles have cut the innermost loop.
constexpr double kTypicalTrip = 192;
constexpr double kTypicalVectorTrip = 512;

Offsets moved(Offsets offsets, const Family& family, int64_t loop, int64_t steps) {
  for (size_t i = 0; loop >= 0 && i < offsets.size(); ++i)
    offsets[i] += steps * family.coefficients[i][loop];
  return offsets;
}

/// The distinct vectors or scalars that the whole tile accesses.
std::set<Offsets> spread(const std::set<Offsets>& offsets, const Family& family,
                         const RegisterTile& tile, int64_t lag) {
  const int64_t lanes = tile.lanes;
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

/// What one iteration of a register tile does with its operands.
struct Traffic {
  double loads = 0;
  double stores = 0;
  double shuffles = 0;
  double once = 0;       ///< Cycles before and after the loop.
  double registers = 2;  ///< Live at one time.
  double streams = 0;
  bool gathers = false;
  bool crossesRows = false;  ///< Of a large array, which no prefetcher follows.
};

int64_t stepOf(const RegisterTile& tile) {
  return (tile.vector == tile.inner ? tile.lanes * tile.vectors : 1) *
         (tile.jam == tile.inner ? tile.copies : 1);
}

void addFamily(const Profile& profile, const Family& family, const RegisterTile& tile, bool mayPack,
               Traffic& traffic) {
  const auto lanes = static_cast<double>(tile.lanes);
  const bool staged =
      isWorthStaging(profile, family, tile) || (family.isBuffer && !lanesLag(profile, tile));
  const bool packed = staged || (mayPack && isWorthPacking(profile, family, tile));
  const bool gathers =
      !staged &&
      ((family.dependsOn(tile.vector) && !packed && !family.isContiguousAlong(tile.vector)) ||
       (lanesLag(profile, tile) && family.dependsOn(tile.inner)));
  const int64_t lag = copiesLag(profile, tile) ? 2 : 0;
  const auto reads = spread(family.reads, family, tile, lag);
  const auto writes = spread(family.writes, family, tile, lag);
  // Whole rows are loaded and transposed where the copies fill a square.
  const bool transposes =
      gathers && tile.copies % tile.lanes == 0 && family.isContiguousAlong(tile.jam);
  const double accesses = gathers && !transposes ? kGatherCost * lanes : 1;
  const double shuffles = transposes ? std::log2(lanes) : gathers ? lanes / 2 : 0;
  if (!family.dependsOn(tile.inner)) {
    traffic.registers += static_cast<double>(std::max(reads.size(), writes.size()));
    traffic.once += (accesses + shuffles) * static_cast<double>(reads.size() + writes.size()) * 2;
    return;
  }
  // What the iteration before has loaded or stored is still in a register.
  const auto fresh = static_cast<double>(std::ranges::count_if(reads, [&](const Offsets& one) {
    const Offsets next = moved(one, family, tile.inner, stepOf(tile));
    return !reads.contains(next) && !writes.contains(next);
  }));
  const auto stored = static_cast<double>(writes.size());
  const bool walksRows = family.staysInRowAlong(tile.inner);
  const bool shares = family.isContiguousAlong(tile.jam) && tile.copies > 1;
  const double stride = packed || walksRows ? 0
                                            : kStrideCost * (gathers ? lanes : 1) /
                                                  (shares ? static_cast<double>(tile.copies) : 1);
  traffic.loads += fresh * (accesses + stride);
  traffic.stores += stored * (accesses + stride);
  traffic.shuffles += (fresh + stored) * shuffles;
  traffic.gathers = traffic.gathers || gathers;
  traffic.crossesRows =
      traffic.crossesRows || (stride > 0 && (tile.vector < 0 || family.dependsOn(tile.vector)));
  if (!packed && walksRows) {
    traffic.streams += static_cast<double>(
        (gathers ? tile.lanes * tile.vectors : 1) *
        (tile.jam != tile.inner && family.dependsOn(tile.jam) ? tile.copies : 1));
  }
  if (tile.copies > 1 && family.dependsOn(tile.vector) && !family.dependsOn(tile.jam))
    traffic.registers += static_cast<double>(reads.size());
}

/// The part of the instances that lie outside whole register tiles.
double edgeShareOf(const Profile& profile, const RegisterTile& tile) {
  double whole = 1;
  const auto leave = [&](int64_t loop, int64_t count) {
    const auto extent = static_cast<double>(profile.loops[loop].extent);
    whole *= std::max(0.0, 1 - static_cast<double>(count) / extent);
  };
  for (const auto& [loop, size] :
       {std::pair(tile.vector, tile.lanes * tile.vectors), std::pair(tile.jam, tile.copies)}) {
    // A loop whose start moves has a partial tile at each end.
    if (loop >= 0)
      leave(loop, profile.loops[loop].first ? profile.loops[loop].extent % size : size - 1);
  }
  leave(tile.inner, 2 * ((lanesLag(profile, tile) ? tile.lanes * tile.vectors : 0) +
                         (copiesLag(profile, tile) ? tile.copies : 0)));
  return 1 - whole;
}

/// How many iterations of the innermost loop share one load and store of the accumulators.
double tripsHeld(const Profile& profile, const RegisterTile& tile, double trips) {
  for (int loop = 0; accumulatesOver(profile, tile.inner) && loop < std::ssize(profile.loops);
       ++loop) {
    if (loop != tile.inner && accumulatesOver(profile, loop))
      trips = std::max(
          trips, std::min(kTypicalTrip, trips * static_cast<double>(profile.loops[loop].extent)));
  }
  return trips;
}

double cyclesOf(const Profile& profile, const RegisterTile& tile, const Target& target,
                const Family* unpacked = nullptr) {
  Traffic traffic;
  for (const Family& family : profile.families)
    addFamily(profile, family, tile, &family != unpacked, traffic);
  // One multiply-add needs no register for what it has computed so far.
  if (profile.operations > 1) traffic.registers += 1;
  const Profile::Loop& inner = profile.loops[tile.inner];
  const auto bodies = static_cast<double>(tile.copies * tile.vectors);
  const auto lanes = static_cast<double>(tile.lanes);

  const double arithmetic = (profile.operations * bodies + traffic.shuffles) / kArithmeticPorts;
  const double divisions = profile.divisions * bodies * kCyclesPerDivision * (lanes > 1 ? 2 : 1);
  double cycles = std::max({arithmetic, traffic.loads / kLoadPorts, traffic.stores, divisions});
  cycles += 0.15 * (traffic.loads + traffic.stores) +
            2 * std::max(0.0, traffic.registers - target.vectorRegisters);
  if (inner.chains) {
    cycles = std::max(cycles, 1.3 * profile.latency *
                                  static_cast<double>(tile.jam == tile.inner ? tile.copies : 1));
  }
  if (inner.folds) {
    cycles = std::max(cycles, 1.3 * profile.latency);
    if (tile.vector >= 0 && profile.loops[tile.vector].folds) traffic.once += 2 * bodies * lanes;
  }
  const double trips = std::min(static_cast<double>(inner.extent),
                                tile.vector == tile.inner ? kTypicalVectorTrip : kTypicalTrip) /
                       static_cast<double>(stepOf(tile));
  cycles += kLoopOverhead + kCyclesToEnter / trips + traffic.once / tripsHeld(profile, tile, trips);
  cycles *= std::pow(std::max(1.0, traffic.streams / kMostStreams), 0.3) / (bodies * lanes);
  // Lanes around a branch are a plain loop, which the compiler may or may not vectorise.
  if (!profile.hasRegularBody) cycles *= std::max(1.0, lanes / 2);
  if (traffic.crossesRows) cycles *= kCrossingRows;

  // An edge keeps its vectors only where they are contiguous.
  const double scalar = profile.operations + profile.divisions * kCyclesPerDivision + 2;
  const double onEdge = tile.vector < 0 || traffic.gathers ? scalar : 3 * cycles;
  return cycles + edgeShareOf(profile, tile) * std::max(0.0, onEdge - cycles);
}

/// Whether the loop cannot simply move inside all the others.
bool isBeforeLastBand(const Profile& profile, int64_t loop) {
  const Profile::Loop& outer = profile.loops[loop];
  return outer.band != profile.loops.back().band && !outer.isFree;
}

/// A lag makes up for the innermost loop's dependences, and for no other's.
bool canSink(const Profile& profile, int64_t loop, int64_t inner) {
  return loop < 0 || !isBeforeLastBand(profile, loop) ||
         (loop + 1 == inner && inner + 1 == std::ssize(profile.loops));
}

}  // namespace

bool copiesLag(const Profile& profile, const RegisterTile& tile) {
  if (tile.jam < 0 || tile.jam == tile.inner) return false;
  return isBeforeLastBand(profile, tile.jam) ||
         (profile.loops[tile.jam].chains && profile.loops[tile.inner].chains);
}

bool lanesLag(const Profile& profile, const RegisterTile& tile) {
  if (tile.vector < 0 || tile.vector == tile.inner) return false;
  return isBeforeLastBand(profile, tile.vector) ||
         (profile.loops[tile.vector].carries && profile.loops[tile.inner].carries);
}

int64_t slackOfLanes(const Profile& profile, const RegisterTile& tile) {
  constexpr int64_t kLeastRowsToEdges = 16;
  const bool reloads = std::ranges::any_of(profile.families, [&](const Family& family) {
    return !family.reads.empty() && !family.writes.empty() && family.dependsOn(tile.vector) &&
           family.isContiguousAlong(tile.inner) && !isWorthStaging(profile, family, tile);
  });
  const int64_t edge = tile.lanes * tile.vectors * tile.copies;
  const bool hasRoom = profile.loops[tile.inner].extent >= kLeastRowsToEdges * edge;
  return tile.jam == tile.inner && reloads && hasRoom ? tile.copies : 1;
}

bool isWorthStaging(const Profile& profile, const Family& family, const RegisterTile& tile) {
  constexpr int64_t kLeastReuse = 8;
  return lanesLag(profile, tile) && family.canBeStaged(profile.loops.size()) &&
         family.dependsOn(tile.vector) && tile.vector > 0 && tile.inner > 0 &&
         profile.loops[0].extent >= kLeastReuse && profile.loops.back().band == 0;
}

bool isWorthPacking(const Profile& profile, const Family& family, const RegisterTile& tile) {
  constexpr int64_t kLeastReuse = 48;
  if (!family.canBePacked() || !family.dependsOn(tile.inner)) return false;
  // A pack would repeat what the windows of unrolled loops share.
  if ((tile.vector == tile.inner || family.reads.size() > 2) &&
      family.isContiguousAlong(tile.vector))
    return false;
  if (isWorthStaging(profile, family, tile)) return false;
  if (!family.dependsOn(tile.vector) && (tile.jam == tile.inner || !family.dependsOn(tile.jam)) &&
      family.isContiguousAlong(tile.inner))
    return false;
  for (int loop = 0; loop < std::ssize(profile.loops); ++loop) {
    if (!family.dependsOn(loop) && profile.loops[loop].extent >= kLeastReuse &&
        !isBeforeLastBand(profile, loop)) {
      return true;
    }
  }
  return false;
}

double slowdownWithoutPack(const Profile& profile, const Family& family, const RegisterTile& tile,
                           const Target& target) {
  return cyclesOf(profile, tile, target, &family) / cyclesOf(profile, tile, target);
}

std::vector<RegisterTile> registerTiles(const Profile& profile, const Target& target) {
  const int64_t count = std::ssize(profile.loops);
  const int64_t mostLanes = target.keepsToXfor ? 1 : target.vectorBytes / profile.widestValue;
  const double work =
      profile.operations + profile.divisions + static_cast<double>(profile.families.size());
  std::vector<RegisterTile> tiles;
  const auto consider = [&](RegisterTile tile) {
    const int64_t bodies = tile.vectors * tile.copies;
    if ((bodies > 1 && work * static_cast<double>(bodies) > kMostOperations) ||
        bodies > (target.keepsToXfor ? kMostXforCopies : target.vectorRegisters) ||
        !canSink(profile, tile.vector, tile.inner) || !canSink(profile, tile.jam, tile.inner) ||
        (copiesLag(profile, tile) && lanesLag(profile, tile)) ||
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
      for (const int64_t copies : {2, 3, 4, 6, 8, 12, 16}) {
        tile.copies = copies;
        consider(tile);
      }
    }
  };
  for (int64_t inner = count; inner-- > 0;) {
    if (isBeforeLastBand(profile, inner)) continue;
    for (int64_t vector = -1; vector < count; ++vector) {
      if (vector >= 0 && (!profile.vectorizable || mostLanes < 2 ||
                          (profile.loops[vector].folds && !profile.loops[inner].folds) ||
                          (profile.loops[vector].carries && !lanesLag(profile, {inner, vector})))) {
        continue;
      }
      if (vector < 0) withEveryJam({inner});
      // Half-width vectors suit short loops, and cores that slow down for full ones.
      for (const int64_t lanes : {mostLanes, mostLanes / 2}) {
        if (vector < 0 || lanes < 2 || profile.loops[vector].extent < 2) continue;
        const bool isShort = profile.loops[vector].extent <= 6 * lanes;
        const int64_t most = isShort || lanesLag(profile, {inner, vector}) ? 6 : 4;
        for (int64_t vectors = 1; vectors <= most; ++vectors)
          withEveryJam({inner, vector, lanes, vectors});
      }
    }
  }
  std::ranges::stable_sort(tiles, {}, &RegisterTile::cycles);
  return tiles;
}

}  // namespace tunectl::search

#include "search/cost/register_tile.h"

#include <cmath>

#include "compiler/codegen/vectors/strides.h"

namespace tunectl::search {
namespace {

/// A stage is filled and drained an element at a time, at about the cost of a few sweeps.
constexpr int64_t kLeastSweepsOfStage = 8;
/// A pack is read once for each register tile, so this many iterations are just a few reads.
constexpr int64_t kLeastUsesOfPack = 48;
/// Larger tiles take compilers too long, and overflow the instruction cache.
constexpr double kMostOperations = 400;
constexpr int kMostReadableCopies = 8;  ///< In plain loops, each is a nest that someone may read.
/// Four vectors fill the ports. More pay only to cover a short loop, or to hide the chain of a lag.
constexpr int64_t kUsualVectors = 4;
constexpr int64_t kMostVectors = 6;
/// Sums that keep the ports busy, where no third loop is there to be jammed.
constexpr int64_t kMostLoneSums = 8;
/// With fewer operations beside it, the chain of a sum hides them in scalar code too.
constexpr double kLeastWorkPerTurn = 6;
/// Along a row, a processor overlaps iterations by itself, and a longer body has more addresses.
constexpr double kSlowdownPerBody = 0.006;

/// A lag makes up for the innermost loop's dependences, and for no other's.
bool canSink(const Profile& profile, int64_t loop, int64_t inner) {
  return loop == kNoLoop || !profile.isPinned(loop) ||
         (loop + 1 == inner && inner + 1 == std::ssize(profile.loops));
}

/// Whether that many of its accesses lie side by side, as the fields of one struct do.
bool fillsRows(const Family& family, int64_t count) {
  const std::set<Offsets>& all = family.writes.empty() ? family.reads : family.writes;
  Offsets next = *all.begin();
  for (; count > 0 && all.contains(next); ++next.back()) --count;
  return count == 0;
}

/// In instructions, of one vector.
double sizeOfBody(const Profile& profile, const RegisterTile& tile) {
  constexpr double kSizeOfCall = 25;
  double size = profile.operations + profile.divisions + kSizeOfCall * profile.rareCalls;
  for (const Family& family : profile.families) {
    const Reach reach = reachOf(profile, family, tile);
    // One field of a struct is stored lane by lane.
    const bool storesLanes = family.fields > 0 && !family.writes.empty() && !reach.interleaves;
    const double each = reach.stride > 0 && !storesLanes ? 2.0 * std::min<int64_t>(reach.stride, 4)
                        : reach.transposes               ? std::log2(tile.lanes)
                        : reach.gathers                  ? tile.lanes
                                                         : 1;
    const auto accesses = static_cast<double>(family.reads.size() + family.writes.size());
    // Copies share about half the loads of a window, and all of one that they do not move.
    if (!family.dependsOn(tile.jam) && !family.dependsOn(tile.vector)) continue;
    const double copies = family.dependsOn(tile.jam) ? 1 : static_cast<double>(tile.copies);
    size += each * (reach.gathers && !reach.transposes ? accesses : (accesses + 1) / 2) / copies;
  }
  return size;
}

bool suits(const Profile& profile, const RegisterTile& tile, const Target& target) {
  const double work = sizeOfBody(profile, tile);
  const bool isSmall = (tile.bodies() == 1 || work * tile.bodies() <= kMostOperations) &&
                       tile.bodies() <= (target.keepsLoopsPlain ? kMostReadableCopies
                                                                : target.machine.vectorRegisters);
  const bool isLegal = canSink(profile, tile.vector, tile.inner) &&
                       canSink(profile, tile.jam, tile.inner) &&
                       !(copiesLag(profile, tile) && lanesLag(profile, tile));
  const bool isFilled =
      (tile.vectors == 1 || tile.allLanes() <= profile.loops[tile.vector].extent) &&
      (tile.copies == 1 || tile.copies <= profile.loops[tile.jam].extent);
  // Vectors go round a loop on data in step, and nothing else that has paths gains from company.
  const int64_t apart = profile.loopsOnData ? tile.copies : tile.bodies();
  // Rows that start at another column each, as those of one colour do, make no whole tiles.
  const bool isRagged = std::ranges::any_of(profile.families, [&](const Family& family) {
    return !family.writes.empty() && family.staysInRowAlong(std::ssize(profile.loops) - 1) &&
           !family.hidden.contains(std::ssize(profile.loops) - 1) &&
           (family.hidden.contains(tile.jam) || family.hidden.contains(tile.vector));
  });
  const bool hasGaps = tile.jam != kNoLoop && profile.loops[tile.jam].hasGaps;
  return isSmall && isLegal && isFilled && !isRagged && !hasGaps &&
         !(profile.takesPaths && tile.vector != kNoLoop && apart > 1);
}

/// In operations. Each row that is stored counts as two, with the load that mostly goes before.
double workBesideChain(const Profile& profile, const Machine& machine) {
  const auto storesRow = [&](const Family& family) {
    return !family.writes.empty() && family.isContiguousAlong(std::ssize(profile.loops) - 1);
  };
  return profile.operations + machine.cyclesPerDivision * profile.divisions +
         2.0 * static_cast<double>(std::ranges::count_if(profile.families, storesRow));
}

/// The tiles of one copy with that innermost loop.
std::vector<RegisterTile> stripsAround(const Profile& profile, int64_t inner,
                                       const Target& target) {
  std::vector<RegisterTile> strips = {{inner}};
  if (!profile.vectorizable || target.keepsLoopsPlain) return strips;
  const int64_t mostLanes = target.machine.vectorBytes / profile.widestValue;
  for (int64_t vector = 0; vector < std::ssize(profile.loops); ++vector) {
    const Profile::Loop& loop = profile.loops[vector];
    const bool lags = lanesLag(profile, {inner, vector});
    const bool takesTurns =
        vector == inner && !loop.blocksLanes && profile.hasRegularBody &&
        (profile.onlyKeepsRecords || workBesideChain(profile, target.machine) >= kLeastWorkPerTurn);
    if (loop.extent < 2 || (loop.folds && !profile.loops[inner].folds) ||
        (loop.carries && !lags && !takesTurns))
      continue;
    const bool hasLoneSums =
        profile.loops.size() == 2 && vector != inner && !lags && profile.accumulatesOver(inner);
    // Half-width vectors suit short loops, and cores that slow down for full ones.
    for (const int64_t lanes : {mostLanes, mostLanes / 2}) {
      const int64_t most = hasLoneSums                                   ? kMostLoneSums
                           : lags || loop.extent <= kMostVectors * lanes ? kMostVectors
                                                                         : kUsualVectors;
      for (int64_t vectors = 1; lanes > 1 && vectors <= most; ++vectors) {
        // Strips along a long row are to start with a cache line.
        if (vectors != 3 || vector != inner || most > kUsualVectors)
          strips.push_back({inner, vector, lanes, vectors});
      }
    }
  }
  return strips;
}

/// For one instance, of what no order spares it: the data that come from beyond a core's caches.
double cyclesToStream(const Profile& profile, const Target& target) {
  const Machine& machine = target.machine;
  if (!target.usesIoub || !streamsFromAfar(profile, machine)) return 0;
  const double bytes = profile.streamedBytes;
  return bytes / profile.points() / machine.bytesPerCycleInto(machine.cacheHolding(bytes) - 1);
}

/// The tiles whose lanes go along that innermost loop trade places, by what else slows a row down.
/// No other tile moves, since none is charged for that.
void rankAlongRow(std::vector<RegisterTile>& tiles, int64_t inner, const Profile& profile,
                  const Target& target) {
  const auto isAlong = [&](const RegisterTile& tile) {
    return tile.inner == inner && tile.vector == inner;
  };
  const double waiting = cyclesToStream(profile, target);
  const double perBody = profile.loops[inner].folds ? 0 : kSlowdownPerBody;
  std::vector<RegisterTile> along = filtered(tiles, isAlong);
  std::ranges::stable_sort(along, {}, [&](const RegisterTile& tile) {
    return overlapped(tile.cycles * (1 + perBody * tile.bodies()), waiting * tile.crowding);
  });
  auto next = along.begin();
  for (RegisterTile& tile : tiles) {
    if (isAlong(tile)) tile = *next++;
  }
}

}  // namespace

bool streamsFromAfar(const Profile& profile, const Machine& machine) {
  return machine.cacheHolding(profile.streamedBytes) > machine.cacheForTiles();
}

bool copiesLag(const Profile& profile, const RegisterTile& tile) {
  if (tile.jam == kNoLoop || tile.jam == tile.inner) return false;
  return profile.isPinned(tile.jam) ||
         (profile.loops[tile.jam].chains && profile.loops[tile.inner].chains);
}

bool lanesLag(const Profile& profile, const RegisterTile& tile) {
  if (tile.vector == kNoLoop || tile.vector == tile.inner) return false;
  return profile.isPinned(tile.vector) ||
         (profile.loops[tile.vector].carries && profile.loops[tile.inner].carries);
}

std::optional<int> loopToStageFor(const Profile& profile, const Family& family,
                                  const RegisterTile& tile) {
  if (!lanesLag(profile, tile) || !family.canBeStaged() || !family.dependsOn(tile.vector))
    return std::nullopt;
  for (const int loop : family.revisitedBy) {
    if (loop < std::min(tile.vector, tile.inner) &&
        profile.loops[loop].extent >= kLeastSweepsOfStage &&
        profile.loops[loop].band == profile.loops.back().band) {
      return loop;
    }
  }
  return std::nullopt;
}

bool isWorthPacking(const Profile& profile, const Family& family, const RegisterTile& tile) {
  if (!family.canBePacked() || !family.dependsOn(tile.inner) ||
      loopToStageFor(profile, family, tile))
    return false;
  // A pack would repeat what the windows of unrolled loops share.
  const bool isWindow = family.reads.size() > Family::kMostPacks;
  const bool isStreamOfVectors =
      (tile.vector == tile.inner || isWindow) && family.isContiguousAlong(tile.vector);
  const bool isStreamOfScalars = !family.dependsOn(tile.vector) &&
                                 family.isContiguousAlong(tile.inner) &&
                                 (tile.jam == tile.inner || !family.dependsOn(tile.jam));
  if (isStreamOfVectors || isStreamOfScalars) return false;
  for (int loop = 0; loop < std::ssize(profile.loops); ++loop) {
    if (!family.dependsOn(loop) && profile.loops[loop].extent >= kLeastUsesOfPack &&
        !profile.isPinned(loop))
      return true;
  }
  return false;
}

Reach reachOf(const Profile& profile, const Family& family, const RegisterTile& tile,
              bool mayPack) {
  const bool lags = lanesLag(profile, tile);
  if (tile.vector != kNoLoop && family.hidden.contains(tile.vector) &&
      !(mayPack && isWorthPacking(profile, family, tile)))
    return {false, true, false};
  const bool crossesRecords =
      family.isRecord && family.dependsOn(tile.vector) && !family.streamsAlong(tile.vector);
  if (loopToStageFor(profile, family, tile) || (family.isBuffer && !lags && !crossesRecords))
    return {.isDense = true};
  const bool isPacked = mayPack && isWorthPacking(profile, family, tile);
  const bool gathers =
      (lags && family.dependsOn(tile.inner)) ||
      (!isPacked && family.dependsOn(tile.vector) && !family.isContiguousAlong(tile.vector));
  if (!gathers) return {isPacked};
  const int64_t step = lags || tile.vector == kNoLoop ? 0 : family.steps[tile.vector];
  const auto fills = [&](int64_t count) {
    return family.unitStride ? fillsRows(family, count) : family.fields >= count;
  };
  const bool hasSquares = (tile.copies % tile.lanes == 0 && family.isContiguousAlong(tile.jam)) ||
                          (step >= tile.lanes && fills(tile.lanes));
  const bool interleaves = step > 1 && step < tile.lanes &&
                           fills(family.writes.empty() ? codegen::fewestColumnsOf(step) : step);
  if (!codegen::suitsShuffles(step, tile.lanes, interleaves)) return {isPacked, true, hasSquares};
  return {isPacked, true, hasSquares, step, interleaves};
}

std::vector<RegisterTile> registerTiles(const Profile& profile, const Target& target) {
  std::vector<RegisterTile> tiles;
  const auto consider = [&](const RegisterTile& tile) {
    if (suits(profile, tile, target)) tiles.push_back(estimated(profile, tile, target.machine));
  };
  for (int64_t inner = std::ssize(profile.loops); inner-- > 0;) {
    if (profile.isPinned(inner)) continue;
    for (RegisterTile tile : stripsAround(profile, inner, target)) {
      consider(tile);
      for (tile.jam = 0; tile.jam < std::ssize(profile.loops); ++tile.jam) {
        if (tile.jam == tile.vector || (tile.jam == inner && tile.vector == kNoLoop)) continue;
        for (const int64_t copies : {2, 3, 4, 6, 8, 12, 16}) {
          tile.copies = copies;
          consider(tile);
        }
      }
    }
  }
  std::ranges::stable_sort(tiles, {}, &RegisterTile::cycles);
  for (const int64_t inner : indices<int64_t>(profile.loops.size()))
    rankAlongRow(tiles, inner, profile, target);
  return tiles;
}

}  // namespace tunectl::search

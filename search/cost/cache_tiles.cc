#include "search/cost/cache_tiles.h"

#include <algorithm>
#include <span>

namespace tunectl::search {
namespace {

/// An innermost loop shorter than this pays too much for starting and ending.
constexpr int64_t kShortestInnerLoop = 128;
constexpr int64_t kCustomaryTile = 32;  ///< Of compilers that have no model.
/// Of one element into a pack, most of which are transposed.
constexpr double kCyclesPerCopy = 1;

/// `withAround` adds the loops around the chain last, through which its data may stay in a cache.
analysis::Band bandOf(const Profile& profile, int first, int last, bool withAround = false) {
  analysis::Band band;
  for (int loop = first; loop <= last; ++loop) band.extents.push_back(profile.loops[loop].extent);
  if (withAround) extend(band.extents, profile.around);
  for (const Family& family : profile.families) {
    analysis::BandArray array{family.array, {}, family.elementSize};
    for (size_t i = 0; i < family.coefficients.size(); ++i) {
      const auto constantOf = [&](const Offsets& offsets) { return offsets[i]; };
      std::vector<int64_t> constants = mapped(family.reads, constantOf);
      extend(constants, mapped(family.writes, constantOf));
      const auto [least, most] = std::ranges::minmax(constants);
      const auto& row = family.coefficients[i];
      array.subscripts.push_back({{row.begin() + first, row.begin() + last + 1}, most - least});
      if (withAround) extend(array.subscripts.back().coefficients, family.around[i]);
    }
    if (!array.subscripts.empty()) band.arrays.push_back(std::move(array));
  }
  return band;
}

analysis::Cache cacheAt(size_t level, const Machine& machine) {
  const double bytes = machine.usableCacheShare * machine.cacheBytes[level];
  return {static_cast<int64_t>(bytes), machine.lineBytes, 1 / machine.bytesPerCycleInto(level)};
}

}  // namespace

void Cost::add(const Cost& other) {
  cycles += other.cycles;
  traffic.resize(std::max(traffic.size(), other.traffic.size()));
  for (size_t i = 0; i < other.traffic.size(); ++i) traffic[i] += other.traffic[i];
}

Cuts Arrangement::nest() const {
  Cuts loops = cuts;
  for (const int loop : order) loops.push_back({loop, tile.sizeAlong(loop)});
  return loops;
}

std::vector<Cuts> solveTiles(const Profile& profile, const RegisterTile& tile, int first, int last,
                             size_t cache, const Target& target) {
  if (cache >= target.machine.cacheBytes.size()) return {};
  const bool streams = std::ranges::any_of(profile.families, [&](const Family& family) {
    return family.isContiguousAlong(tile.inner) && !isWorthPacking(profile, family, tile);
  });
  // The first cache has room for only half as much.
  const int64_t shortest =
      (streams ? target.machine.shortestStreamBytes / profile.widestValue : kShortestInnerLoop) /
      (cache == 0 ? 2 : 1);
  std::vector<int64_t> granules;
  Cuts customary;
  for (int loop = first; loop <= last; ++loop) {
    granules.push_back(roundedUp(loop == tile.inner ? shortest : 1, tile.sizeAlong(loop)));
    customary.push_back({loop, std::max(kCustomaryTile, granules.back())});
  }
  if (!target.usesIoub) return {customary};

  std::vector<Cuts> tilings;
  for (const analysis::Tiling& solution :
       analysis::solve(bandOf(profile, first, last), cacheAt(cache, target.machine), granules)) {
    Cuts& cuts = tilings.emplace_back();
    for (const int place : solution.order) cuts.push_back({first + place, solution.sizes[place]});
  }
  return tilings;
}

PackDepths depthsOfPack(const Profile& profile, const Family& family, const Cuts& nest) {
  const auto reuses = [&](const NestLoop& one) { return !family.dependsOn(one.loop); };
  const auto tile = nest.end() - std::ssize(profile.loops);
  const auto reuse = std::find_if(tile, nest.end(), reuses);
  const int usual = static_cast<int>((reuse == nest.end() ? tile : reuse) - nest.begin());
  int least = usual;
  while (least > 0 && reuses(nest[least - 1])) --least;
  return {least, usual};
}

double cyclesToPack(const Profile& profile, const Family& family, const Cuts& nest) {
  const auto around = std::span(nest).first(depthsOfPack(profile, family, nest).least);
  double copies = profile.instances;
  for (int loop = 0; loop < std::ssize(profile.loops); ++loop) {
    if (family.dependsOn(loop)) continue;
    int64_t uses = profile.loops[loop].extent;
    for (const auto& [outer, step] : around) {
      if (outer == loop) uses = std::min(uses, step);
    }
    copies /= uses;
  }
  return kCyclesPerCopy * copies;
}

Cost costOfStream(double bytes, size_t firstCache, const Target& target) {
  Cost cost;
  for (size_t level = 0; target.usesIoub && level < target.machine.cacheBytes.size(); ++level) {
    cost.traffic.push_back(level < firstCache ? 0 : bytes);
    cost.cycles = std::max(
        cost.cycles, kExposedShare * cost.traffic.back() / target.machine.bytesPerCycleInto(level));
  }
  return cost;
}

Cost costOf(const Profile& profile, const Arrangement& arrangement, const Target& target,
            size_t caches) {
  Cuts nest = arrangement.nest();
  double packing = 0;
  for (const Family* family : arrangement.packed) packing += cyclesToPack(profile, *family, nest);
  // Tile loops stand at the head of their own band.
  std::ranges::stable_sort(nest.begin(), nest.end() - 1, {},
                           [&](const NestLoop& one) { return profile.loops[one.loop].band; });
  const int loops = std::ssize(profile.loops);
  analysis::Band band = bandOf(profile, 0, loops - 1, /*withAround=*/true);
  for (int i = 0; i < std::ssize(profile.around); ++i)
    nest.insert(nest.begin() + i, {loops + i, 1});
  double runs = profile.instances;
  for (const int64_t extent : band.extents) runs /= extent;
  Cost cost;
  double memory = 0;
  caches = std::min(caches, target.machine.cacheBytes.size());
  for (size_t level = 0; target.usesIoub && level < caches; ++level) {
    const analysis::Cache cache = cacheAt(level, target.machine);
    // What a cache still has need not come into it again.
    std::erase_if(band.arrays, [&](const analysis::BandArray& array) {
      return std::ranges::all_of(profile.families, [&](const Family& family) {
        return family.array != array.name || family.residentIn <= level;
      });
    });
    cost.traffic.push_back(runs * analysis::nestLoads(band, nest, cache));
    const double crowding = level > 0 ? arrangement.tile.crowding : 1;
    memory = std::max(memory, cost.traffic.back() * cache.weight * crowding);
  }
  const double compute = arrangement.tile.cycles * profile.instances + profile.borderCycles;
  const double faults =
      target.usesIoub ? target.machine.cyclesPerFreshByte * profile.freshBytes : 0;
  cost.cycles = overlapped(compute, memory) + packing + faults;
  return cost;
}

}  // namespace tunectl::search

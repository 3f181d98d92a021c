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
/// Transfers and arithmetic overlap, but never wholly: this much of the shorter shows.
constexpr double kExposedShare = 0.3;

analysis::Band bandOf(const Profile& profile, int first, int last) {
  analysis::Band band;
  for (int loop = first; loop <= last; ++loop) band.extents.push_back(profile.loops[loop].extent);
  for (const Family& family : profile.families) {
    analysis::BandArray& array =
        band.arrays.emplace_back(analysis::BandArray{family.array, {}, family.elementSize});
    for (size_t i = 0; i < family.coefficients.size(); ++i) {
      std::vector<int64_t> constants;
      for (const auto* accesses : {&family.reads, &family.writes}) {
        for (const auto& offsets : *accesses) constants.push_back(offsets[i]);
      }
      const auto& row = family.coefficients[i];
      array.subscripts.push_back({{row.begin() + first, row.begin() + last + 1},
                                  std::ranges::max(constants) - std::ranges::min(constants)});
    }
    if (array.subscripts.empty()) band.arrays.pop_back();
  }
  return band;
}

/// Extends the band by the loops around the chain, through which its data may stay in a cache.
std::vector<analysis::NestLoop> addLoopsAround(const Profile& profile,
                                               const std::vector<analysis::NestLoop>& nest,
                                               analysis::Band& band) {
  std::vector<analysis::NestLoop> whole;
  for (const int64_t extent : profile.around) {
    whole.push_back({static_cast<int>(band.extents.size()), 1});
    band.extents.push_back(extent);
  }
  auto array = band.arrays.begin();
  for (const Family& family : profile.families) {
    for (size_t i = 0; i < family.around.size(); ++i)
      std::ranges::copy(family.around[i], std::back_inserter(array->subscripts[i].coefficients));
    if (!family.around.empty()) ++array;
  }
  whole.insert(whole.end(), nest.begin(), nest.end());
  return whole;
}

analysis::Cache cacheAt(size_t level, const Machine& machine) {
  const double bytes = machine.usableCacheShare * static_cast<double>(machine.cacheBytes[level]);
  return {static_cast<int64_t>(bytes), machine.lineBytes, 1 / machine.bytesPerCycleInto(level)};
}

}  // namespace

void Cost::add(const Cost& other) {
  cycles += other.cycles;
  traffic.resize(std::max(traffic.size(), other.traffic.size()));
  for (size_t i = 0; i < other.traffic.size(); ++i) traffic[i] += other.traffic[i];
}

std::vector<analysis::NestLoop> Arrangement::nest() const {
  std::vector<analysis::NestLoop> loops = cuts;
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
  for (const analysis::Solution& solution :
       analysis::solve(bandOf(profile, first, last), {cacheAt(cache, target.machine)}, granules)) {
    Cuts& cuts = tilings.emplace_back();
    for (const int place : solution.levels[0].order)
      cuts.push_back({first + place, solution.levels[0].sizes[place]});
  }
  return tilings;
}

PackDepths depthsOfPack(const Profile& profile, const Family& family,
                        const std::vector<analysis::NestLoop>& nest) {
  const auto reuses = [&](const analysis::NestLoop& one) { return !family.dependsOn(one.loop); };
  const auto tile = nest.end() - std::ssize(profile.loops);
  const auto reuse = std::find_if(tile, nest.end(), reuses);
  const int usual = static_cast<int>((reuse == nest.end() ? tile : reuse) - nest.begin());
  int least = usual;
  while (least > 0 && reuses(nest[least - 1])) --least;
  return {least, usual};
}

double cyclesToPack(const Profile& profile, const Family& family,
                    const std::vector<analysis::NestLoop>& nest) {
  const auto around = std::span(nest).first(depthsOfPack(profile, family, nest).least);
  double copies = profile.instances;
  for (int loop = 0; loop < std::ssize(profile.loops); ++loop) {
    if (family.dependsOn(loop)) continue;
    int64_t uses = profile.loops[loop].extent;
    for (const auto& [outer, step] : around) {
      if (outer == loop) uses = std::min(uses, step);
    }
    copies /= static_cast<double>(uses);
  }
  return kCyclesPerCopy * copies;
}

Cost costOf(const Profile& profile, const Arrangement& arrangement, const Target& target) {
  std::vector<analysis::NestLoop> nest = arrangement.nest();
  double packing = 0;
  for (const Family* family : arrangement.packed) packing += cyclesToPack(profile, *family, nest);
  // Tile loops stand at the head of their own band.
  std::ranges::stable_sort(nest.begin(), nest.end() - 1, {}, [&](const analysis::NestLoop& one) {
    return profile.loops[one.loop].band;
  });
  analysis::Band band = bandOf(profile, 0, static_cast<int>(profile.loops.size()) - 1);
  const std::vector<analysis::NestLoop> whole = addLoopsAround(profile, nest, band);
  double runs = profile.instances;
  for (const int64_t extent : band.extents) runs /= static_cast<double>(extent);
  Cost cost;
  double memory = 0;
  for (size_t level = 0; target.usesIoub && level < target.machine.cacheBytes.size(); ++level) {
    const analysis::Cache cache = cacheAt(level, target.machine);
    cost.traffic.push_back(runs * analysis::nestLoads(band, whole, cache));
    memory = std::max(memory, cost.traffic.back() * cache.weight);
  }
  const double compute = arrangement.tile.cycles * profile.instances;
  cost.cycles = std::max(compute, memory) + kExposedShare * std::min(compute, memory) + packing;
  return cost;
}

}  // namespace tunectl::search

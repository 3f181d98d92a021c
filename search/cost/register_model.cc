// One iteration of a register tile takes as long as its busiest port, or its chain of dependent
// operations if that is longer, and its share of what is done once in each run of the loop.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/cost/register_tile.h"

namespace tunectl::search {
namespace {

/// Even off the busiest port an access takes a slot, so of two tiles the one with fewer wins.
constexpr double kCyclesPerAccess = 0.15;
constexpr double kCyclesPerSpill = 2;  ///< A store and a load.
/// No scheduler starts each operation of a chain in the first cycle that it could.
constexpr double kChainStretch = 1.3;
/// Past the prefetcher's streams, time grows only slowly: out-of-order loads cover for it.
constexpr double kStreamsExponent = 0.3;
constexpr double kCrowdingExponent = 0.4;
/// Masks and tests make an edge this much slower than whole tiles, where it keeps its vectors.
constexpr double kEdgeSlowdown = 3;
/// Copies that share nothing and hide no chain only make more streams.
constexpr double kSlowdownOfIdleCopies = 1.15;
/// For each operation of a body that is unrolled along its chain, which compilers interleave until
/// registers run out.
constexpr double kSlowdownPerLink = 0.0005;
constexpr double kFreeLinks = 128;
/// How far a copy or a lane usually trails the one before: the least lag, and one of slack.
constexpr int64_t kUsualLag = 2;
constexpr double kOperationsPerMaskedLane = 8;  ///< To test it, load it and put it in place.
/// What cache tiles leave of an innermost loop. One that holds the lanes is cut for streaming.
constexpr double kTypicalTrip = 192;
constexpr double kTypicalVectorTrip = 512;

/// What one iteration of a register tile does with its operands.
struct Work {
  double loads = 0;
  double stores = 0;
  double shuffles = 0;
  double stalls = 0;         ///< Of loads that span two recent stores.
  double cyclesOutside = 0;  ///< Before and after the loop.
  double registers = 2;      ///< Live at one time, starting with an operation's two operands.
  double streams = 0;
  double linesInSet = 0;  ///< Of the first cache, that the copies need at one time.
  bool gathers = false;
  bool copiesShare = false;  ///< One loads what another has at hand, or they fill a square.
  bool crossesRows = false;  ///< Of a large array, which no prefetcher follows.
};

class TileModel {
 public:
  TileModel(const Profile& profile, const RegisterTile& tile, const Machine& machine)
      : profile_(profile), tile_(tile), machine_(machine) {}

  void add(const Family& family, const Reach& reach) {
    const std::set<Offsets> reads = spread(family.reads, family);
    const std::set<Offsets> writes = spread(family.writes, family);
    const Moves load = movesOf(reach, reach.stride > 0);
    Moves store = movesOf(reach, reach.interleaves);
    if (family.isMasked && !profile_.takesPaths && lanes_ > 1)
      store.accesses += machine_.storesPerMask(tile_.lanes);
    if (!family.dependsOn(tile_.inner)) {
      // It stays in registers. Moving it there and back overlaps with nothing, and so counts twice.
      work_.registers += std::max(reads.size(), writes.size());
      work_.cyclesOutside += 2 * (load.accesses + load.shuffles) * reads.size() +
                             2 * (store.accesses + store.shuffles) * writes.size();
      return;
    }
    // What the iteration before has loaded or stored is still in a register.
    double loaded = std::ranges::count_if(reads, [&](const Offsets& one) {
      const Offsets next = family.moved(one, tile_.inner, tile_.sizeAlong(tile_.inner));
      return !reads.contains(next) && !writes.contains(next);
    });
    const double stored = writes.size();
    // Behind a clamp or a parity, each copy and each lane works out addresses of its own.
    if (family.hidden.contains(tile_.jam)) loaded = family.reads.size() * bodies_;
    if (family.hidden.contains(tile_.vector) && reach.gathers)
      work_.shuffles += (loaded + stored) * lanes_;
    const bool leavesRows = family.isRecord && !family.streamsAlong(tile_.inner);
    const double forLines = reach.isDense && !leavesRows ? 0 : walk(family, reach);
    work_.loads += loaded * (load.accesses + forLines + straddlingOf(family, reach));
    work_.stores += stored * (store.accesses + forLines);
    work_.shuffles += loaded * load.shuffles + stored * store.shuffles;
    if (!reach.isDense) work_.linesInSet += linesInSet(family);
    work_.gathers = work_.gathers || reach.gathers;
    // Each copy loads, a lane or two further on, what the one before has just stored.
    if (tile_.vector == tile_.inner && copiesLag(profile_, tile_) && !family.writes.empty() &&
        !family.reads.empty() && !family.dependsOn(tile_.jam))
      work_.stalls += bodies_;
    const bool isSharedByCopies =
        tile_.copies > 1 && family.dependsOn(tile_.vector) && !family.dependsOn(tile_.jam);
    if (isSharedByCopies) work_.registers += reads.size();
    work_.copiesShare = work_.copiesShare || reach.transposes ||
                        std::ranges::any_of(family.reads, [&](const Offsets& one) {
                          const Offsets next = family.moved(one, tile_.jam, 1);
                          return family.reads.contains(next) || family.writes.contains(next);
                        });
  }

  double cyclesPerInstance() const {
    double cycles = std::max(portCycles(), chainCycles()) + loopCycles() +
                    machine_.cyclesPerStall * work_.stalls;
    cycles *= std::pow(std::max(1.0, work_.streams / machine_.streams), kStreamsExponent) /
              (bodies_ * lanes_);
    // Lanes around a loop on data are a plain loop, which the compiler may or may not vectorise.
    if (!profile_.hasRegularBody) cycles *= std::max(1.0, lanes_ / 2);
    cycles *= slowdownOfCopies() * std::max(1.0, work_.linesInSet / machine_.waysOfFirstCache);
    if (tile_.jam == tile_.inner && inner_.chains)
      cycles *= 1 + kSlowdownPerLink * std::max(0.0, profile_.operations * bodies_ - kFreeLinks);
    if (work_.crossesRows) cycles *= machine_.slowdownAcrossRows;

    // An edge keeps its vectors only where they are contiguous. A scalar also loads and stores.
    const double scalar =
        profile_.operations + profile_.divisions * machine_.cyclesPerDivision / 2 + 2;
    const double onEdge =
        tile_.vector == kNoLoop || work_.gathers ? scalar : kEdgeSlowdown * cycles;
    return cycles + edgeShare() * std::max(0.0, onEdge - cycles);
  }

  double streams() const { return work_.streams; }

  double crowding() const {
    if (tile_.vector != tile_.inner || work_.gathers) return 1;  // Others wait for more than lines.
    return slowdownOfCopies() *
           std::pow(std::max(1.0, work_.streams / machine_.streamsFromMemory), kCrowdingExponent);
  }

 private:
  bool takesTurns() const { return inner_.chains && tile_.vector == tile_.inner; }

  double slowdownOfCopies() const {
    const bool areIdle = tile_.copies > 1 && tile_.jam != tile_.inner &&
                         tile_.vector == tile_.inner && !work_.copiesShare && !inner_.chains &&
                         !inner_.folds;
    return areIdle ? kSlowdownOfIdleCopies : 1;
  }

  /// What it takes to load or store one vector.
  struct Moves {
    double accesses = 1;
    double shuffles = 0;
  };

  Moves movesOf(const Reach& reach, bool isShuffled) const {
    if (isShuffled && reach.interleaves)
      return {1.5, reach.stride % 2 == 0 ? std::log2(2 * reach.stride) : 1.0 * reach.stride};
    if (isShuffled) return {static_cast<double>(reach.stride), static_cast<double>(reach.stride)};
    if (reach.transposes) return {1, std::log2(lanes_)};
    return reach.gathers ? Moves{machine_.loadsPerGatheredLane * lanes_, lanes_ / 2} : Moves();
  }

  /// The distinct vectors or scalars that the whole tile accesses.
  std::set<Offsets> spread(const std::set<Offsets>& offsets, const Family& family) const {
    const int64_t lag = copiesLag(profile_, tile_) ? kUsualLag : 0;
    std::set<Offsets> all;
    for (const Offsets& one : offsets) {
      for (int64_t copy = 0; copy < tile_.copies; ++copy) {
        const Offsets row =
            family.moved(family.moved(one, tile_.jam, copy), tile_.inner, -copy * lag);
        for (int64_t vector = 0; vector < tile_.vectors; ++vector)
          all.insert(family.moved(row, tile_.vector, vector * tile_.lanes));
      }
    }
    return all;
  }

  /// Notes how the loop walks through an array. Returns what new cache lines add to each access.
  double walk(const Family& family, const Reach& reach) {
    if (family.streamsAlong(tile_.inner)) {
      const bool hasRowPerCopy = tile_.jam != tile_.inner && family.dependsOn(tile_.jam);
      const bool hasRowPerLane = reach.gathers && !family.streamsAlong(tile_.vector);
      // The fields of a struct share its stream.
      const double share = family.unitStride ? 1 : 1.0 / std::abs(family.steps[tile_.inner]);
      work_.streams +=
          share * (hasRowPerLane ? tile_.allLanes() : 1) * (hasRowPerCopy ? tile_.copies : 1);
      return 0;
    }
    work_.crossesRows =
        work_.crossesRows || tile_.vector == kNoLoop || family.dependsOn(tile_.vector);
    const int64_t sharingLine = family.isContiguousAlong(tile_.jam) ? tile_.copies : 1;
    return machine_.loadsPerNewLine * (reach.gathers ? lanes_ : 1) / sharingLine;
  }

  /// The share of an operand's vectors that take two loads, which they would not from a pack.
  double straddlingOf(const Family& family, const Reach& reach) const {
    if (reach.isDense || !family.canBePacked() || family.revisitedBy.empty() ||
        !family.isContiguousAlong(tile_.vector))
      return 0;
    return (lanes_ - 1) * family.elementSize / static_cast<double>(machine_.lineBytes);
  }

  /// Rows that lie a multiple of a way's size apart compete for one set.
  double linesInSet(const Family& family) const {
    if (tile_.jam == kNoLoop || tile_.jam == tile_.inner || !family.streamsAlong(tile_.inner) ||
        family.streamsAlong(tile_.jam) || family.likelySteps[tile_.jam] == 0)
      return 0;
    const int64_t bytes = std::abs(family.likelySteps[tile_.jam]) * family.elementSize;
    const int64_t sets = machine_.wayBytes / std::gcd(bytes, machine_.wayBytes);
    // The longest column that the copies reach, for what is read and for what is only written.
    const auto rowsOf = [&](const std::set<Offsets>& all) {
      int64_t longest = 0;
      for (const Offsets& one : all) {
        int64_t length = 0;
        while (all.contains(family.moved(one, tile_.jam, length + 1))) ++length;
        longest = std::max(longest, length + tile_.copies);
      }
      return static_cast<double>(longest);
    };
    std::set<Offsets> onlyWritten = family.writes;
    std::erase_if(onlyWritten, [&](const Offsets& one) { return family.reads.contains(one); });
    return (rowsOf(family.reads) + rowsOf(onlyWritten)) / static_cast<double>(sets);
  }

  double portCycles() const {
    const double byLane =
        profile_.loadsByLane * (lanes_ > 1 ? kOperationsPerMaskedLane * lanes_ : 1);
    const double turns = !takesTurns() ? 0 : profile_.onlyKeepsRecords ? 1 : lanes_;
    const double operations = profile_.operations + byLane + turns * profile_.operationsInTurn;
    const double arithmetic = (operations * bodies_ + work_.shuffles) / machine_.ports;
    const double divisions =
        (profile_.divisions / (lanes_ > 1 ? 1 : 2) + turns * profile_.divisionsInTurn / 2) *
        bodies_ * machine_.cyclesPerDivision;
    // Anything but one multiply-add, scaled or not, needs a register for what it has so far.
    const double registers = work_.registers + (std::round(profile_.operations) > 1 ? 1 : 0);
    const double spills = std::max(0.0, registers - machine_.vectorRegisters);
    return std::max({arithmetic, divisions, work_.loads / machine_.ports,
                     work_.stores / machine_.storePorts}) +
           (kCyclesPerAccess * (work_.loads + work_.stores) + kCyclesPerSpill * spills);
  }

  /// Copies along a chain wait for each other. Those of a fold have an accumulator each.
  double chainCycles() const {
    // A scalar loop runs ahead on its guess of the branch. Lanes wait for their mask.
    if (profile_.loopsOnData) {
      return lanes_ > 1 ? profile_.operations * machine_.operationLatency / 2 +
                              profile_.divisions * machine_.divisionLatency
                        : 0;
    }
    const int64_t inSeries = tile_.jam == tile_.inner ? tile_.copies : 1;
    if (takesTurns()) {
      if (profile_.onlyKeepsRecords) return 0;
      const double links = std::max(1.0, profile_.operationsInTurn / 2);
      return links * machine_.operationLatency * static_cast<double>(tile_.allLanes());
    }
    const int64_t links = inner_.chains ? inSeries : inner_.folds ? 1 : 0;
    return kChainStretch * profile_.latency * links;
  }

  double loopCycles() const {
    const double trips = std::min(static_cast<double>(inner_.extent),
                                  tile_.vector == tile_.inner ? kTypicalVectorTrip : kTypicalTrip) /
                         tile_.sizeAlong(tile_.inner);
    // Each lane of a fold is taken out, and added to the total.
    const bool foldsLanes =
        inner_.folds && tile_.vector != kNoLoop && profile_.loops[tile_.vector].folds;
    const double outside = work_.cyclesOutside + (foldsLanes ? 2 * bodies_ * lanes_ : 0);
    return machine_.cyclesPerBranch + machine_.cyclesPerMispredict / trips +
           outside / tripsHeld(trips);
  }

  /// How many iterations of the innermost loop share one load and store of the accumulators.
  double tripsHeld(double trips) const {
    if (!profile_.accumulatesOver(tile_.inner)) return trips;
    for (int loop = 0; loop < std::ssize(profile_.loops); ++loop) {
      const double longer = trips * profile_.loops[loop].extent;
      if (loop != tile_.inner && profile_.accumulatesOver(loop))
        trips = std::max(trips, std::min(kTypicalTrip, longer));
    }
    return trips;
  }

  /// The part of the instances that lie outside whole register tiles.
  double edgeShare() const {
    double whole = 1;
    const auto leave = [&](const Profile::Loop& loop, int64_t count) {
      whole *= std::max(0.0, 1 - static_cast<double>(count) / loop.extent);
    };
    for (const auto& [place, size] :
         {std::pair(tile_.vector, tile_.allLanes()), std::pair(tile_.jam, tile_.copies)}) {
      if (place == kNoLoop) continue;
      // A loop whose start moves has a partial tile at each end.
      const Profile::Loop& loop = profile_.loops[place];
      leave(loop, loop.first ? loop.extent % size : size - 1);
    }
    leave(inner_, kUsualLag * ((lanesLag(profile_, tile_) ? tile_.allLanes() : 0) +
                               (copiesLag(profile_, tile_) ? tile_.copies : 0)));
    return 1 - whole;
  }

  const Profile& profile_;
  const RegisterTile& tile_;
  const Machine& machine_;
  const Profile::Loop& inner_ = profile_.loops[tile_.inner];
  const double lanes_ = tile_.lanes;
  const double bodies_ = tile_.bodies();
  Work work_;
};

TileModel modelOf(const Profile& profile, const RegisterTile& tile, const Machine& machine,
                  const Family* unpacked = nullptr) {
  TileModel model(profile, tile, machine);
  for (const Family& family : profile.families)
    model.add(family, reachOf(profile, family, tile, /*mayPack=*/&family != unpacked));
  return model;
}

}  // namespace

double cyclesOf(const Profile& profile, const RegisterTile& tile, const Machine& machine,
                const Family* unpacked) {
  return modelOf(profile, tile, machine, unpacked).cyclesPerInstance();
}

RegisterTile estimated(const Profile& profile, RegisterTile tile, const Machine& machine) {
  const TileModel model = modelOf(profile, tile, machine);
  tile.cycles = model.cyclesPerInstance();
  tile.streams = model.streams();
  tile.crowding = model.crowding();
  return tile;
}

}  // namespace tunectl::search

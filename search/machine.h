#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tunectl::search {

/// Transfers and arithmetic overlap, but never wholly: this much of the shorter shows.
inline constexpr double kExposedShare = 0.3;
inline double overlapped(double compute, double memory) {
  return std::max(compute, memory) + kExposedShare * std::min(compute, memory);
}

/// All that the search assumes of a processor. Times are in cycles of one core. The defaults are
/// those of a recent x86 or Arm server; they have to rank candidates, not to predict their times.
struct Machine {
  // As it describes itself.
  std::vector<int64_t> cacheBytes;  ///< Data caches, innermost first.
  int vectorBytes = 16;
  int vectorRegisters = 16;
  int cores = 1;

  // As its roof was measured, where a worker has done that.
  double ports = 2;               ///< Vector operations begun in a cycle, and as many loads.
  double operationLatency = 3;    ///< The mean of an addition's and a multiply-add's.
  double cyclesPerDivision = 10;  ///< Of a vector. A scalar takes half.
  double bytesPerCycleIntoFirst = 32;
  double bytesPerCycleBetweenCaches = 14;
  double bytesPerCycleFromMemory = 6;

  // Not measured.
  double storePorts = 1;
  double divisionLatency = 14;
  double cyclesPerBranch = 1;       ///< To count an iteration and go round.
  double cyclesPerMispredict = 20;  ///< Paid once in each run of an innermost loop.
  double cyclesPerStall = 15;       ///< Of a load that must wait for stores to reach the cache.
  double loadsPerGatheredLane = 1.3;
  double loadsPerNewLine = 2.5;        ///< Added to an access that starts a cache line every time.
  double streams = 10;                 ///< The rows that its prefetcher follows at once.
  double streamsFromMemory = 6;        ///< With more, they wait for each other's lines.
  int64_t bytesAhead = 768;            ///< In each of many rows, that hide the wait for memory.
  double combinedLines = 4;            ///< That streamed stores can be filling at once.
  int64_t shortestStreamBytes = 2048;  ///< A shorter row ends before prefetching has paid.
  double slowdownAcrossRows = 2.5;     ///< Of a walk that no prefetcher follows.
  double cyclesPerFreshByte = 0.6;  ///< For the system to map and clear the page that it lies in.
  int64_t lineBytes = 64;
  double waysOfFirstCache = 8;
  int64_t wayBytes = 4096;         ///< A page, since its sets go by virtual addresses.
  double usableCacheShare = 0.55;  ///< Conflicts between sets leave a tile no more of a cache.

  double bytesPerCycleInto(size_t cache) const {
    if (cache + 1 == cacheBytes.size()) return bytesPerCycleFromMemory;
    return cache == 0 ? bytesPerCycleIntoFirst : bytesPerCycleBetweenCaches;
  }
  /// What a mask adds to a store. Before AVX-512, some processors go through it lane by lane.
  double storesPerMask(int64_t lanes) const {
    return vectorBytes >= 64 ? 0.5 : static_cast<double>(lanes);
  }
  /// The first cache that holds that much; their number if none does.
  size_t cacheHolding(double bytes) const {
    size_t cache = 0;
    while (cache < cacheBytes.size() && bytes > usableCacheShare * cacheBytes[cache]) ++cache;
    return cache;
  }
  /// Tiles are cut for the second cache, which is the largest that a core has to itself.
  size_t cacheForTiles() const { return cacheBytes.size() > 1 ? 1 : 0; }
};

/// The same for a GPU. The defaults are those of a recent one for servers.
struct Gpu {
  // As it describes itself.
  int multiprocessors = 108;
  double cyclesPerSecond = 1.4e9;
  double bytesPerSecond = 1.5e12;  ///< From its own memory.
  double floatsPerDouble = 2;  ///< How many operations on floats take as long as one on doubles.
  double launchSeconds = 5e-6;

  // Not measured.
  int warp = 32;
  int lanesPerMultiprocessor = 64;
  int threadsPerBlock = 256;             ///< Several such blocks fit a multiprocessor.
  int threadsToHideLatency = 512;        ///< On each multiprocessor.
  int64_t registerBytesPerThread = 640;  ///< What is left for a tile, of 255 registers.
  int64_t sharedBytesPerBlock = 16 << 10;
  double slowdownUncoalesced = 8;  ///< A thread then uses little of the sector that it loads.

  double threadsToFill() const { return multiprocessors * threadsToHideLatency; }
};

}  // namespace tunectl::search

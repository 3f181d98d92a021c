// Needs a loop over rows that is skewed by the loops which repeat it, around loops that are not. A
// few rows at a time then go through many repeats, while the rows of that wave stay in a cache. The
// rows of a line are its points.

#include "search/rules/blocks/wave.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// With fewer, a wave saves too little of the traffic into its cache.
constexpr int64_t kLeastRepeats = 3;
constexpr int64_t kEnoughRepeats = 12;
constexpr int64_t kMostRepeats = 32;  ///< Little traffic is left to save by then.
constexpr int64_t kUsualRows = 4;     ///< For the copies of a register tile.

/// Of all the fields, in one iteration of the loop.
double bytesOfRow(const Draft& draft, const Loop& rows) {
  // A folded field has two rows in each.
  std::map<std::tuple<std::string, Offsets, bool>, double> bytes;
  for (const int index : draft.statementsIn(rows)) {
    double points = 1;
    for (const Schedule* loop :
         draft.around(index) | std::views::drop(draft.outside(rows).size() + 1))
      points *= isShort(draft, loopOf(*loop, index)) ? 1 : draft.extentOf(loopOf(*loop, index));
    for (const Access& access : draft.statement(index).accesses) {
      const ir::Array& array = draft.scop().array(access.array());
      if (access.rank() < (draft.isInnermost(rows) ? 1 : 2) ||
          (array.isTemporary && !array.isConfined))
        continue;
      double& most = bytes[{array.name, planeOf(draft.scop(), access),
                            draft.statement(index).origin.kind == model::Origin::Kind::Part}];
      most = std::max(most, points * sizeOf(access.element->type));
    }
  }
  double all = 1;
  for (const auto& [array, some] : bytes) all += some;
  return all;
}

/// As many as a cache holds. Where the nearest holds few, a longer wave in the next one mostly does
/// better, since it waits for memory less often.
int64_t usualRepeats(Tuning& tuning, double rowBytes, int64_t skew) {
  const Machine& machine = tuning.draft.target().machine;
  Options lengths;
  for (size_t cache = machine.cacheForTiles(); cache < machine.cacheBytes.size(); ++cache) {
    const double rows = machine.usableCacheShare * machine.cacheBytes[cache] / rowBytes;
    const int64_t repeats = static_cast<int64_t>(rows - kUsualRows) / skew - 1;
    if (repeats >= kLeastRepeats && (lengths.empty() || lengths.front() < kEnoughRepeats))
      lengths.insert(lengths.begin(), std::min(repeats, kMostRepeats));
  }
  if (lengths.empty()) return 2;
  return lengths[tuning.chooser.pick({"", "wave's cache"}, indices<int64_t>(lengths.size()),
                                     Decision::Kind::Fork)];
}

/// How many points of a line go through the repeats together.
int64_t askStrip(Tuning& tuning, const Loop& points, double pointBytes) {
  constexpr int64_t kShortest = 128;
  const Machine& machine = tuning.draft.target().machine;
  const auto held =
      static_cast<int64_t>(machine.usableCacheShare * machine.cacheBytes.at(0) / pointBytes);
  return tuning.chooser.size(tuning.about(points, "wave"),
                             std::max(held / kShortest, int64_t{1}) * kShortest,
                             {128, 256, 512, 1024, 2048, 4096, 8192, 16384});
}

}  // namespace

std::optional<Loop> blockWaves(Tuning& tuning, const Chain& chain) {
  Draft& draft = tuning.draft;
  const int64_t skew = skewOfWave(draft, chain);
  if (skew == 0) return std::nullopt;
  const size_t repeats = repeatsOf(draft, chain);
  const Loop& rows = chain[repeats];
  const double rowBytes = bytesOfRow(draft, rows);
  const auto ask = [&](const Loop& loop, int64_t usual) {
    return tuning.chooser.size(tuning.about(loop, "wave"), usual,
                               {2, 3, 4, 6, 8, 12, 16, 24, 32, 64});
  };
  const int64_t length = ask(chain[0], usualRepeats(tuning, rowBytes, skew));
  const bool isLine = draft.isInnermost(rows);
  const int64_t height = isLine ? askStrip(tuning, rows, rowBytes) : ask(rows, kUsualRows);

  const int64_t steps = draft.extentOf(chain[0]);
  const double fieldBytes = rowBytes * (draft.extentOf(rows) - skew * (steps - 1));

  draft.apply(transform::Tile{draft.nameOf(rows.statement),
                              {{chain[0].name, length}, {rows.name, height}}});
  distributeLoop(draft, rows, isLine ? Bodies::KeepSweeps : Bodies::Keep);
  settleWave(tuning, chain[repeats - 1], rowBytes * (skew * (length + 1) + height),
             fieldBytes * roundedUp(steps, length) / length);
  return chain[repeats - 1];
}

}  // namespace tunectl::search

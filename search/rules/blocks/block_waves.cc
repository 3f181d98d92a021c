// Needs a loop over rows that is skewed by the loops which repeat it, around loops that are not. A
// few rows at a time then go through many repeats, while the rows of that wave stay in a cache.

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
      if (access.rank() < 2 || (array.isTemporary && !array.isConfined)) continue;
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
  const int64_t height = ask(rows, kUsualRows);

  const int64_t steps = draft.extentOf(chain[0]);
  const double fieldBytes = rowBytes * (draft.extentOf(rows) - skew * (steps - 1));

  draft.apply(transform::Tile{draft.nameOf(rows.statement),
                              {{chain[0].name, length}, {rows.name, height}}});
  distributeLoop(draft, rows, Bodies::Keep);
  settleWave(tuning, chain[repeats - 1], rowBytes * (skew * (length + 1) + height),
             fieldBytes * roundedUp(steps, length) / length);
  return chain[repeats - 1];
}

}  // namespace tunectl::search

// Needs a loop over rows that is skewed by the loops which repeat it, around loops that are not. A
// few rows at a time then go through many repeats, while the rows of that wave stay in a cache.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// With fewer, a wave saves too little of the traffic into its cache.
constexpr int64_t kLeastRepeats = 3;
constexpr int64_t kMostRepeats = 16;  ///< Little traffic is left to save by then.
constexpr int64_t kUsualRows = 4;     ///< For the copies of a register tile.

/// Of all the fields, in one iteration of the loop.
double bytesOfRow(const Draft& draft, const Loop& rows) {
  std::map<std::string, double> bytes;
  for (const int index : draft.statementsIn(rows)) {
    double points = 1;
    for (const Schedule* loop :
         draft.around(index) | std::views::drop(draft.outside(rows).size() + 1))
      points *= isShort(draft, loopOf(*loop, index)) ? 1 : draft.extentOf(loopOf(*loop, index));
    for (const Access& access : draft.statement(index).accesses) {
      if (access.rank() < 2 || draft.scop().array(access.array()).isTemporary) continue;
      double& most = bytes[access.array()];
      most = std::max(most, points * sizeOf(access.element->type));
    }
  }
  double all = 1;
  for (const auto& [array, some] : bytes) all += some;
  return all;
}

double rowsHeld(const Machine& machine, size_t cache, double rowBytes) {
  return machine.usableCacheShare * machine.cacheBytes[cache] / rowBytes;
}

/// As many as the nearest cache holds that holds enough of them.
int64_t usualRepeats(const Machine& machine, double rowBytes, int64_t skew) {
  int64_t repeats = 2;
  for (size_t cache = machine.cacheForTiles();
       cache < machine.cacheBytes.size() && repeats < kLeastRepeats; ++cache) {
    repeats = static_cast<int64_t>(rowsHeld(machine, cache, rowBytes) - kUsualRows) / skew - 1;
  }
  return std::clamp<int64_t>(repeats, 2, kMostRepeats);
}

/// Fuses two sweeps at every depth, so that one passes its values to the other in registers.
bool mesh(Draft& draft, const Loop& first, const Loop& second, int64_t vectors) {
  const auto isBoundary = [&](int index) { return writesBoundary(draft.statement(index)); };
  const Chain a = draft.chainFrom(first);
  const Chain b = draft.chainFrom(second);
  if (a.size() != b.size() || !draft.isInnermost(a.back()) || !draft.isInnermost(b.back()) ||
      isBoundary(first.statement) || isBoundary(second.statement))
    return false;
  const int64_t lanes =
      draft.target().machine.vectorBytes / widestValue(draft.statement(second.statement));
  Draft meshed = draft;
  for (size_t depth = 0; depth < a.size(); ++depth) {
    if (!fusePair(meshed, a[depth], b[depth],
                  depth + 1 == a.size() ? std::max<int64_t>(vectors * lanes, 1) : 1))
      return false;
  }
  draft = std::move(meshed);
  return true;
}

bool meshAll(Draft& draft, const Loop& parent, int64_t vectors) {
  std::vector<Loop> sweeps = draft.loopsInside(parent);
  bool any = false;
  for (size_t i = 1; i < sweeps.size(); ++i) {
    if (!mesh(draft, sweeps[i - 1], sweeps[i], vectors)) continue;
    sweeps[i] = sweeps[i - 1];
    any = true;
  }
  return any;
}

}  // namespace

std::optional<Loop> blockWaves(Tuning& tuning, const Chain& chain) {
  Draft& draft = tuning.draft;
  const int64_t skew = skewOfWave(draft, chain);
  if (skew == 0) return std::nullopt;
  const size_t repeats = repeatsOf(draft, chain);
  const Loop& rows = chain[repeats];
  const Machine& machine = draft.target().machine;
  const double rowBytes = bytesOfRow(draft, rows);
  const auto ask = [&](const Loop& loop, int64_t usual) {
    return tuning.chooser.size(tuning.about(loop, "wave"), usual,
                               {2, 3, 4, 6, 8, 12, 16, 24, 32, 64});
  };
  const int64_t length = ask(chain[0], usualRepeats(machine, rowBytes, skew));
  const int64_t height = ask(rows, kUsualRows);

  size_t cache = 0;
  while (cache < machine.cacheBytes.size() &&
         rowsHeld(machine, cache, rowBytes) < skew * (length + 1) + height)
    ++cache;
  const int64_t steps = draft.extentOf(chain[0]);
  const int64_t passes = (steps + length - 1) / length;
  tuning.cost.add(costOfStream(rowBytes * (draft.extentOf(rows) - skew * (steps - 1)) * passes,
                               cache, draft.target()));

  draft.apply(transform::Tile{draft.nameOf(rows.statement),
                              {{chain[0].name, length}, {rows.name, height}}});
  distributeLoop(draft, rows, Bodies::Keep);
  const Loop& parent = chain[repeats - 1];
  Draft trial = draft;
  const bool meshes = meshAll(trial, parent, 1) &&
                      tuning.chooser.pick({"", "meshing"}, {1, 0}, Decision::Kind::Fork) == 1;
  if (meshes)
    meshAll(draft, parent, tuning.chooser.size(tuning.about(rows, "vectors apart"), 1, {1, 2, 3}));
  tuning.wave = {cache, meshes};
  return parent;
}

}  // namespace tunectl::search

#include "search/rules/blocks/wave.h"

namespace tunectl::search {
namespace {

/// Fuses two sweeps at every depth, so that one passes its values to the other in registers.
bool mesh(Draft& draft, const Loop& first, const Loop& second, int64_t vectors) {
  const auto isBoundary = [&](int index) { return writesBoundary(draft, index); };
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

void settleWave(Tuning& tuning, const Loop& repeats, double liveBytes, double loadedBytes) {
  Draft& draft = tuning.draft;
  const Machine& machine = draft.target().machine;
  const size_t cache = machine.cacheHolding(liveBytes);
  tuning.cost.add(costOfStream(loadedBytes, cache, draft.target()));

  Draft trial = draft;
  const bool meshes = meshAll(trial, repeats, 1) &&
                      tuning.chooser.pick({"", "meshing"}, {1, 0}, Decision::Kind::Fork) == 1;
  if (meshes)
    meshAll(draft, repeats,
            tuning.chooser.size(tuning.about(repeats, "vectors apart"), 1, {1, 2, 3}));
  tuning.wave = {cache, meshes};
}

}  // namespace tunectl::search

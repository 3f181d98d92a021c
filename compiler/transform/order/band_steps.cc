#include "compiler/transform/order/band_steps.h"

#include "compiler/transform/operands.h"

namespace tunectl::transform {

analysis::Tiling withinLimits(analysis::Tiling tiling, const std::vector<int64_t>& extents) {
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    if (tiling.sizes[loop] < extents[loop])
      tiling.sizes[loop] = std::min(tiling.sizes[loop], kLargestTile);
  }
  return tiling;
}

Recipe stepsOf(const analysis::Tiling& tiling, const std::vector<int64_t>& extents,
               const Plan& plan, int statement, size_t outer) {
  const auto loops = plan.around(statement);
  const auto nameOf = [&](int loop) { return loops[outer + loop]->rows.at(statement).name; };
  const auto isWhole = [&](int loop) {
    return tiling.sizes[loop] >= std::max<int64_t>(extents[loop], 2);
  };
  std::vector<Amount> cuts;
  Names wanted;
  Names overTiles;
  int firstCut = std::ssize(extents);
  for (const int loop : tiling.order) {
    if (isWhole(loop)) continue;
    if (tiling.sizes[loop] == 1) {
      wanted.push_back(nameOf(loop));
      continue;
    }
    cuts.push_back({nameOf(loop), tiling.sizes[loop]});
    wanted.push_back(overTiles.emplace_back(freshLoopName(plan, statement, nameOf(loop), "")));
    firstCut = std::min(firstCut, loop);
  }
  Names afterCuts;
  for (int loop = 0; loop < std::ssize(extents); ++loop) {
    if (loop == firstCut) extend(afterCuts, overTiles);
    afterCuts.push_back(nameOf(loop));
    if (tiling.sizes[loop] > 1) wanted.push_back(nameOf(loop));
  }
  const std::string& name = plan.statement(statement).name;
  Recipe steps;
  if (!cuts.empty()) steps.push_back(Tile{name, cuts});
  if (wanted != afterCuts) steps.push_back(Permute{name, wanted});
  return steps;
}

}  // namespace tunectl::transform

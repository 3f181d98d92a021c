// Needs a band of two loops, each of which carries a dependence. Tiles on one diagonal are then
// independent, and so are the points on one diagonal of a tile: the host goes over the first kind
// of diagonal, and a block's threads go over the second in lockstep.

#include "compiler/transform/operands.h"
#include "search/cost/kernel_model.h"
#include "search/rules/rules.h"

namespace tunectl::search {

bool sweepDiagonals(Tuning& tuning, const Chain& chain) {
  Draft& draft = tuning.draft;
  if (chain.size() != 2 || !draft.isInnermost(chain[1]) || !isBand(draft, chain)) return false;
  const Loop& rows = chain[0];
  const Loop& columns = chain[1];
  // Where the rows are free of dependences once the loop around them is fixed, that is cheaper.
  if (isFree(draft, columns, columns)) return false;
  const int64_t side = tuning.chooser.size(tuning.about(rows, "tile"), 64, {16, 32, 64, 128, 256});
  const std::string& name = draft.nameOf(rows.statement);
  const auto tilesOf = [&](const Loop& loop) {
    return transform::freshLoopName(draft.plan(), loop.statement, loop.name, "");
  };
  const std::vector<int> statements = draft.statementsIn(rows);
  const auto height = static_cast<double>(draft.extentOf(rows));
  const auto width = static_cast<double>(draft.extentOf(columns));
  const double launches = launchesOf(draft, rows) * (height + width) / side;
  if (!draft.tryApply({transform::Tile{name, {{rows.name, side}, {columns.name, side}}},
                       transform::Skew{{name, tilesOf(rows)}, {{{1, tilesOf(columns)}}}},
                       transform::Skew{draft.nameOf(columns), {{{1, rows.name}}}},
                       transform::ToDevice{{name, tilesOf(columns)}, 1, 1},
                       transform::Sync{draft.nameOf(columns)}},
                      statements))
    return false;
  // Half of the threads wait, in a tile and in the grid alike.
  tuning.cost.add(kernelCost(draft, statements, launches, std::min(height, width) / 4, 0));
  return true;
}

}  // namespace tunectl::search

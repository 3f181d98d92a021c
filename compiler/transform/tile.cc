// for i { for j { A } }  ->  for i.1 { for j.1 { for i { for j { A } } } }

#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {

void tile(const Operands& operands) {
  const int statement = operands.subject();
  std::vector<LoopRef> tiled;
  std::vector<model::Schedule> tileLoops;
  for (const Argument& argument : operands.arguments()) {
    const int64_t size = operands.number(argument, 2, kLargestTile);
    const LoopRef& loop = tiled.emplace_back(operands.loop(statement, argument.key));
    model::Schedule& tiles = tileLoops.emplace_back();
    for (const auto& [inside, row] : loop.loop().rows) {
      tiles.rows.emplace(inside, model::Row{freshLoopName(operands.plan, inside, row.name, ""),
                                            row.value.scale_down(size).floor()});
    }
  }
  std::ranges::sort(tiled, {}, &LoopRef::depth);
  if (std::ranges::adjacent_find(tiled, {}, &LoopRef::depth) != tiled.end()) {
    operands.fail("a loop is named twice");
  }
  operands.requirePerfect(tiled.front(), tiled.back());

  model::Schedule& outermost = tiled.front().loop();
  for (auto tiles = tileLoops.rbegin(); tiles != tileLoops.rend(); ++tiles) {
    tiles->children.push_back(std::move(outermost));
    outermost = std::move(*tiles);
  }
}

}  // namespace tunectl::transform

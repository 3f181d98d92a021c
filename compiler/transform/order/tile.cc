// for i { for j { A } }  ->  for i.1 { for j.1 { for i { for j { A } } } }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Tile& step, Plan& plan) {
  std::vector<LoopRef> tiled;
  std::vector<Schedule> tileLoops;
  for (const Amount& cut : step.sizes) {
    const int size = checked(cut.value, 2, kLargestTile);
    const LoopRef& loop = tiled.emplace_back(findLoop(plan, {step.statement, cut.loop}));
    Schedule& tiles = tileLoops.emplace_back(Schedule{.role = Role::Tile});
    for (const auto& [inside, row] : loop.loop().rows) {
      tiles.rows.emplace(inside, model::Row{freshLoopName(plan, inside, row.name, ""),
                                            row.value.scale_down(size).floor(), row.name});
    }
  }
  sortIntoBand(tiled);

  Schedule& outermost = tiled.front().loop();
  for (auto tiles = tileLoops.rbegin(); tiles != tileLoops.rend(); ++tiles) {
    tiles->children.push_back(std::move(outermost));
    outermost = std::move(*tiles);
  }
}

}  // namespace

const Definition<Tile> Tile::kDefinition(Phase::Order, "tile(S0: i=96, k=256)", apply,
                                         subject(&Tile::statement), operands(&Tile::sizes));

}  // namespace tunectl::transform

// for i { for j { A } }  ->  for i.1 { for j.1 { for i { for j { A } } } }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void spell(Spelling& spelling, Tile& step) {
  spelling.subject(step.statement);
  spelling.operands(step.sizes);
}

void apply(const Tile& step, model::Plan& plan) {
  std::vector<LoopRef> tiled;
  std::vector<model::Schedule> tileLoops;
  for (const Amount& cut : step.sizes) {
    const int size = checked(cut.value, 2, kLargestTile);
    const LoopRef& loop = tiled.emplace_back(findLoop(plan, {step.statement, cut.loop}));
    model::Schedule& tiles = tileLoops.emplace_back(model::Schedule{.role = model::Role::Tile});
    for (const auto& [inside, row] : loop.loop().rows) {
      tiles.rows.emplace(inside, model::Row{freshLoopName(plan, inside, row.name, ""),
                                            row.value.scale_down(size).floor(), row.name});
    }
  }
  sortIntoBand(tiled);

  model::Schedule& outermost = tiled.front().loop();
  for (auto tiles = tileLoops.rbegin(); tiles != tileLoops.rend(); ++tiles) {
    tiles->children.push_back(std::move(outermost));
    outermost = std::move(*tiles);
  }
}

}  // namespace

const Definition<Tile> Tile::kDefinition = {
    {"tile", Phase::Order, "tile(S0: i=96, k=256)"}, spell, apply};

}  // namespace tunectl::transform

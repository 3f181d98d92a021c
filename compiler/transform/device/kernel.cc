// for i.1 { for i { A } }  ->  launch blocks i.1 { threads i { A } }

#include "compiler/model/device.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

/// The values that a block gives the loop at this depth.
model::Grid::Threads threadsAlong(const Plan& plan, const model::Grid& grid, int depth) {
  isl::set values = poly::empty(grid.blockDepth() + 1);
  for (const int index : grid.scope.statements) {
    const isl::set points = poly::withoutFloors(pointsOf(plan, index, depth + 1));
    values = values.unite(poly::projectOut(points, grid.blockDepth(), depth - grid.blockDepth()));
  }
  const isl::fixed_box box = poly::boxOf(poly::splitAfter(values.coalesce(), grid.blockDepth()));
  if (!box.is_valid() || box.size().at(0).gt(model::kMostThreadsInBlock))
    refuse("a block has at most {} threads; tile their loops first", model::kMostThreadsInBlock);
  return {box.offset().at(0), static_cast<int>(box.size().at(0).num_si())};
}

void apply(const ToDevice& step, Plan& plan) {
  const int first = findStatement(plan, step.at.statement);
  model::Grid grid{{static_cast<int>(plan.around(first).size()), {first}}};
  Schedule* loop = nullptr;
  if (!step.at.loop.empty()) {
    const LoopRef nest = findLoop(plan, step.at);
    loop = &nest.loop();
    grid.scope = {nest.depth() - 1, statementsOf(*loop)};
  } else if (contains(plan.around(first), true, &Schedule::isInRegisterTile)) {
    refuse("{} is part of a register tile", step.at.statement);
  }
  for (const int index : grid.scope.statements) {
    const std::string& name = plan.statement(index).name;
    if (gridOf(plan, index) != nullptr) refuse("{} is in a kernel already", name);
    if (const std::string obstacle = obstacleOnDevice(*plan.scop, index); !obstacle.empty())
      refuse("{} {}", name, obstacle);
  }
  const int perfect = loop ? perfectDepthOf(*loop) : 0;
  grid.blockLoops = checked(step.blocks.value_or(0), 0, perfect);
  const int spread =
      grid.blockLoops + checked(step.threads.value_or(0), 0, perfect - grid.blockLoops);
  for (int k = 0; k < spread; ++k, loop = loop->children.data()) {
    loop->spread = k < grid.blockLoops ? model::Spread::Blocks : model::Spread::Threads;
    if (k < grid.blockLoops) continue;
    grid.threads.push_back(threadsAlong(plan, grid, grid.scope.depth + k));
    if (grid.threadCount() > model::kMostThreadsInBlock) {
      refuse("a block would have {} threads, and the limit is {}", grid.threadCount(),
             model::kMostThreadsInBlock);
    }
  }
  plan.grids.push_back(std::move(grid));
}

}  // namespace

const Definition<ToDevice> ToDevice::kDefinition(Phase::Offload,
                                                 "kernel(S0.i.1, blocks=2, threads=2)", apply,
                                                 operand(&ToDevice::at),
                                                 option("blocks", &ToDevice::blocks),
                                                 option("threads", &ToDevice::threads));

}  // namespace tunectl::transform

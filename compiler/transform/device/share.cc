// Steps that make a block's threads work together:
// threads i { for k { A(a) } }  ->  threads i { for k { shared = a; barrier; A(shared); barrier } }

#include "compiler/model/device.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

/// Puts the loop in lockstep, with those around it up to the threads' own.
const model::Grid& keepInStep(const Plan& plan, const LoopRef& loop) {
  const model::Grid* grid = gridOf(plan, loop.statement);
  if (grid == nullptr || grid->threads.empty() || loop.depth() < grid->threadDepth())
    refuse("it needs a kernel's last loop over threads, or a loop inside that");
  for (int depth = grid->threadDepth(); depth <= loop.depth(); ++depth)
    loop.path[depth]->isLockstep = true;
  return *grid;
}

void apply(const Sync& step, Plan& plan) { keepInStep(plan, findLoop(plan, step.loop)); }

/// Puts last the subscript that a thread's register tile runs along, so that one load serves
/// several of its copies; or else the one that tells neighbouring threads apart.
model::Layout sharedLayoutFor(const Plan& plan, const Use& use, const model::Grid& grid) {
  const model::Counters counters(plan, use.statement);
  const Loops loops = plan.around(use.statement);
  const Expr element = counters.restate(use.access.element);
  std::vector<int> order = indices(element->operands.size());
  std::ranges::stable_sort(order, {}, [&](int subscript) {
    int last = -1;
    for (const int loop : counters.loopsIn(element->operands[subscript])) {
      if (loops[loop]->isInRegisterTile() || loop + 1 == grid.threadDepth()) last = loop;
    }
    return last;
  });
  const int rank = std::ssize(order);
  return {{}, mapped(order, [&](int subscript) { return poly::variable(rank, subscript); })};
}

void apply(const Share& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.at);
  const model::Grid& grid = keepInStep(plan, loop);
  const model::Scope scope = bodyAt(plan.schedule, loop.statement, loop.depth());
  std::vector<Use> uses = Local::usesNamed(plan, scope, step.array, step.elements);
  std::erase_if(uses, [](const Use& use) { return use.access.isWrite; });
  if (uses.empty() || plan.array(uses[0].access.array()).isTemporary)
    refuse("the loops read no such element of an array '{}' from outside the region", step.array);
  Copy copy = withRegions(
      plan, {step.array, scope, uses, sharedLayoutFor(plan, uses[0], grid), model::Memory::Shared});
  copy.in = copy.region = ofWholeBlock(copy.region, grid);
  if (model::volumeOf(copy.region) > model::kMostSharedBytes)
    refuse("what a block reads there of '{}' is more than shared memory holds", step.array);
  plan.copies.push_back(std::move(copy));

  constexpr int64_t kAlignment = 16;
  int64_t bytes = 0;
  for (const Copy& other : plan.copies) {
    if (other.memory != model::Memory::Shared || !grid.scope.holds(other.scope.statements[0]))
      continue;
    const int64_t own = bytesOf(other, sizeOf(plan.array(other.array).element));
    bytes += (own + kAlignment - 1) / kAlignment * kAlignment;
  }
  if (bytes > model::kMostSharedBytes) {
    refuse("a block would need {} bytes of shared memory, and the limit is {}", bytes,
           model::kMostSharedBytes);
  }
}

}  // namespace

const Definition<Sync> Sync::kDefinition(Phase::Storage, "sync(S0.j)", apply, operand(&Sync::loop));

const Definition<Share> Share::kDefinition(Phase::Storage, "share(a, at=S0.k.1)", apply,
                                           operand(&Share::array), operands(&Share::elements, 0),
                                           option("at", &Share::at));

}  // namespace tunectl::transform

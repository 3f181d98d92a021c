// Needs loops in the chain that no dependence crosses. Two of them are cut into blocks and threads,
// so that a warp goes along the rows of most arrays. Where threads read the same elements in a sum,
// each takes a tile of results in registers, and the block takes the operands into shared memory.

#include "compiler/model/device.h"
#include "compiler/model/value_flow.h"
#include "compiler/transform/operands.h"
#include "search/cost/kernel_model.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

KernelTile chooseTile(Tuning& tuning, const KernelModel& model, const Chain& free) {
  const KernelTile preferred = model.preferredTile();
  KernelTile tile;
  const auto choose = [&](const Loop& loop, const Side& best, const Options& threads) {
    return Side{tuning.chooser.size(tuning.about(loop, "threads"), best.threads, threads),
                tuning.chooser.size(tuning.about(loop, "cells"), best.cells, {1, 2, 4, 8})};
  };
  tile.across = choose(free[model.across()], preferred.across, {8, 16, 32, 64, 128, 256});
  if (model.down()) tile.down = choose(free[*model.down()], preferred.down, {1, 2, 4, 8, 16, 32});
  // The more registers each thread has, the fewer threads a block can.
  const int64_t cells = tile.across.cells * tile.down.cells;
  const int64_t most = model::kMostThreadsInBlock / (cells > 16 ? 4 : cells > 4 ? 2 : 1);
  tile.down.threads = std::min(tile.down.threads, most / tile.across.threads);
  if (!model.sum() || !tuning.chooser.flag(tuning.about(*model.sum(), "share"), true)) return tile;
  const int64_t depth = tuning.chooser.size(tuning.about(*model.sum(), "depth"),
                                            model.depthFor(tile), {4, 8, 16, 32, 64, 128});
  // The rest is for the padding of rows.
  tile.depth = model.depthWithin(tile, depth, model::kMostSharedBytes * 7 / 8);
  return tile;
}

/// Takes a step that makes a copy, if the flow of values allows that.
bool offerCopy(Draft& draft, const Step& step) {
  Draft tried = draft;
  if (!tried.tryApply({step}) || findFault(tried.plan(), tried.plan().copies.back())) return false;
  draft = std::move(tried);
  return true;
}

/// Of each array that the sum goes through: all that is read of it, or else each read apart.
bool shareOperands(Draft& draft, const Loop& tiles) {
  const size_t before = draft.steps().size();
  const size_t sum = draft.outside(tiles).size() + 1;
  std::map<std::string, Names> reads;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(tiles))) {
    const Access& access = *motion.access;
    const bool isInSum = draft.around(motion.statement).size() > sum;
    if (isInSum && !access.isWrite &&
        (motion.changesRowAlong(sum) || motion.changesColumnAlong(sum)))
      reads[access.array()].push_back(
          transform::Local::nameOf(draft.scop(), {motion.statement, access}));
  }
  for (const auto& [array, elements] : reads) {
    if (offerCopy(draft, transform::Share{array, {}, draft.nameOf(tiles)})) continue;
    for (const std::string& element : elements)
      offerCopy(draft, transform::Share{array, {element}, draft.nameOf(tiles)});
  }
  return draft.steps().size() > before;
}

/// Those that a thread writes again and again.
void holdResults(Draft& draft, const Loop& threads) {
  const size_t depth = draft.outside(threads).size() + 1;
  std::map<std::string, int> results;
  for (const int index : draft.statementsIn(threads)) {
    const Loops around = draft.around(index);
    for (const Access& access : draft.statement(index).accesses) {
      if (access.isWrite && around.size() > depth && around[depth]->isRolled())
        results.emplace(access.array(), index);
    }
  }
  for (const auto& [array, index] : results)
    offerCopy(draft, transform::Stage{array, draft.nameOf(loopOf(draft.node(threads), index))});
}

}  // namespace

bool spreadFreeLoops(Tuning& tuning, const Chain& chain) {
  const auto isSpread = [&](const Loop& loop) {
    return tuning.draft.extentOf(loop) > 1 && isFree(tuning.draft, chain[0], loop);
  };
  const Chain free = filtered(chain, isSpread);
  if (free.empty()) return false;
  const auto arranged = [&, serial = filtered(chain, std::not_fn(isSpread))](Chain order) {
    Draft draft = tuning.draft;
    extend(order, serial);
    if (!std::ranges::equal(order, chain, {}, &Loop::name, &Loop::name))
      draft.apply(permutation(draft, order));
    return draft;
  };
  const Draft outermost = arranged(free);
  const KernelModel model(outermost, free);
  const KernelTile tile = chooseTile(tuning, model, free);

  std::vector<std::pair<Loop, Side>> cut = {{free[model.across()], tile.across}};
  if (tile.down.size() > 1) cut.insert(cut.begin(), {free[*model.down()], tile.down});
  Chain order = filtered(free, [&](const Loop& loop) {
    return std::ranges::none_of(cut, [&](const auto& one) { return one.first.name == loop.name; });
  });
  const int blocks = std::ssize(free);
  extend(order, mapped(cut, &std::pair<Loop, Side>::first));
  Draft draft = arranged(order);
  const auto tilesOf = [&](const Loop& loop) {
    return Loop{loop.statement,
                transform::freshLoopName(draft.plan(), loop.statement, loop.name, "")};
  };
  const Loop first = order.size() > cut.size() ? order[0] : tilesOf(order[0]);
  const std::optional<Loop> fills =
      tile.depth > 0 ? std::optional(tilesOf(*model.sum())) : std::nullopt;
  Recipe steps = {transform::Tile{draft.nameOf(first.statement), mapped(cut, [](const auto& one) {
                                    return transform::Amount{one.first.name, one.second.size()};
                                  })}};
  if (fills)
    steps.emplace_back(
        transform::Tile{draft.nameOf(fills->statement), {{model.sum()->name, tile.depth}}});
  for (const auto& [loop, side] : cut) {
    if (side.cells > 1) steps.emplace_back(transform::Jam{draft.nameOf(loop), side.cells});
  }
  steps.emplace_back(transform::ToDevice{draft.nameOf(first), blocks, std::ssize(cut)});
  if (!draft.tryApply(steps, draft.statementsIn(order[0]))) return false;
  const bool shares = fills && shareOperands(draft, *fills);
  holdResults(draft, cut.back().first);
  tuning.cost.add(model.costOf(tile, shares));
  tuning.draft = std::move(draft);
  return true;
}

}  // namespace tunectl::search

// for k { A }  ->  for k_block { for k from 32 * k_block, 32 times { A } }
// Unlike the loop that `tile` adds, this one has an iterator, by which statements can be cut.

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

void apply(const CountBlocks& step, Plan& plan) {
  const int size = checked(step.size, 2, kLargestTile);
  const LoopRef found = findLoop(plan, step.loop);
  const int place = found.depth() - 1;
  const std::vector<int> inside = statementsOf(found.loop());
  Scop scop = *plan.scop;
  const std::string name = freshIterator(scop, inside, step.loop.loop + "_block");

  Schedule& loop = *loopsAround(scop.original, found.statement)[place];
  Schedule blocks;
  for (const int index : inside) {
    Statement& statement = scop.statements[index];
    const model::Row row = loop.rows.at(index);
    statement.iterators.insert(statement.iterators.begin() + place, name);
    const isl::aff block = poly::variable(statement.depth(), place);
    statement.domain = poly::insertDimensions(statement.domain, place, 1)
                           .intersect(model::runFrom(block.scale(size), size, place + 1));
    statement.accesses = accessesOf(statement);
    blocks.rows[index] = {name, block.scale(poly::coefficient(row.value, place)), row.name};
    for (Schedule* around : loopsAround(scop.original, index)) {
      isl::aff& value = around->rows.at(index).value;
      value = poly::insertDimensions(value, place, 1);
    }
  }
  blocks.children = {loop};
  loop = std::move(blocks);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<CountBlocks> CountBlocks::kDefinition(Phase::Rewrite, "block(S0.k, 32)", apply,
                                                       operand(&CountBlocks::loop),
                                                       operand(&CountBlocks::size));

}  // namespace tunectl::transform

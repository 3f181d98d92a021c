// for len { for i { A(i, i + len) } }  ->  for end { for i, downwards { A(i, end) } }
// Like `unblock`, it changes the order that later steps take for the original, and so checks it.

#include "compiler/model/legality.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

/// 1 or -1, for a loop that runs through the iterator at that place.
int64_t directionOf(const model::Row& row, int place) {
  const isl::aff own = poly::variable(poly::dimensions(row.value), place);
  if (!poly::same(row.value, own) && !poly::same(row.value, own.neg()))
    refuse("loop {} does not count in single steps", row.name);
  return poly::coefficient(row.value, place);
}

void apply(const Recount& step, Plan& plan) {
  if (step.by.terms.size() != 1 || step.by.constant != 0 || std::abs(step.by.terms[0].factor) != 1)
    refuse("expected one loop, with or without a minus sign");
  const auto [sign, name] = step.by.terms[0];
  const LoopRef outer = findLoop(plan, step.loop);
  const LoopRef inner = findLoop(plan, {step.loop.statement, name});
  if (inner.depth() != outer.depth() + 1)
    refuse("loop {} must lie directly inside loop {}", name, step.loop.loop);
  requirePerfect(outer, inner);

  const int place = outer.depth() - 1;
  Scop scop = *plan.scop;
  Schedule order = scop.original;  // In the old iterators.
  for (const int index : statementsOf(outer.loop())) {
    Statement& statement = scop.statements[index];
    const int depth = statement.depth();
    if (depth < place + 2) refuse("{} has no iterator for loop {}", statement.name, name);
    const int64_t direction = directionOf(outer.loop().rows.at(index), place);
    directionOf(inner.loop().rows.at(index), place + 1);
    std::vector<isl::aff> counted = poly::variables(depth);
    const isl::aff added = counted[place + 1].scale(sign);
    counted[place] = counted[place].add(added);

    // At one value of the sum, the outer loop's old iterations keep their order.
    const isl::aff within = added.scale(-direction);
    loopsAround(order, index)[place]->rows.at(index).value = counted[place].scale(direction);
    loopsAround(order, index)[place + 1]->rows.at(index).value = within;
    loopsAround(scop.original, index)[place + 1]->rows.at(index).value = within;

    const Expr sum = ir::variable(statement.iterators[place]);
    const Expr part = times(ir::variable(statement.iterators[place + 1]), sign);
    substituteIterators(statement, {{sum->name, minus(sum, part)}});
    statement.domain = statement.domain.apply(poly::mapping(depth, counted));
    statement.accesses = accessesOf(statement);
  }
  if (const auto violation = findViolation(*plan.scop, order, "counting by that sum"))
    refuse("{}", violation->cause);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Recount> Recount::kDefinition(Phase::Rewrite, "recount(S0.len, i)", apply,
                                               operand(&Recount::loop), operand(&Recount::by));

}  // namespace tunectl::transform

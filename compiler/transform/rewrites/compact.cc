// for j { if ((i + j) % 2 == 0) a[i][j] = 0 }  ->  for j { a[i][2j - i] = 0 }

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

void apply(const Compact& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.loop);
  const int depth = loop.depth();
  const std::vector<int> statements = statementsOf(loop.loop());
  isl::set iterations = poly::empty(depth);
  for (const int index : statements)
    iterations = iterations.unite(poly::keepFirst(plan.statement(index).domain, depth));
  const auto [stride, offset] = poly::strideOf(iterations.coalesce(), depth - 1);
  if (stride < 2 || poly::hasFloors(offset) || poly::terms(offset).denominator != 1)
    refuse("the loop's statements do not all skip the same iterations");

  Scop scop = *plan.scop;
  for (const int index : statements) {
    Statement& statement = scop.statements[index];
    std::vector<Expr> old =
        mapped(statement.iterators, [](auto& name) { return ir::variable(name); });
    old[depth - 1] =
        plus(times(old[depth - 1], stride), model::toExpr(offset, statement.iterators));
    const isl::map toOld =
        model::AffineReader(statement.iterators)
            .relation(ir::element("", Scalar::Index, old), poly::universe(statement.depth()));
    const isl::set points = statement.domain.apply(toOld.reverse()).detect_equalities().coalesce();
    const isl::set plain = poly::withoutFloors(points).coalesce();
    statement.domain = plain.is_equal(points) ? plain : points;
    const std::map<std::string, Expr> values = {{statement.iterators[depth - 1], old[depth - 1]}};
    substituteIterators(statement, values);
    statement.accesses = accessesOf(statement);
  }
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Compact> Compact::kDefinition(Phase::Rewrite, "compact(S0.j)", apply,
                                               operand(&Compact::loop));

}  // namespace tunectl::transform

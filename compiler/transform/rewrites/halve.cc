// for i < n { A(i) }  ->  for i while 2i <= n - 1 { A(i) };  for i down to 0 { A_far(n - 1 - i) }

#include "compiler/transform/rewrites/loop_parts.h"

namespace tunectl::transform {
namespace {

Expr sumOfBounds(const Sum& sum, const Scop& scop) {
  ir::Linear linear{{}, sum.constant};
  for (const Term& term : sum.terms) {
    const auto hasIt = [&](const Statement& statement) {
      return contains(poly::parameterNames(statement.domain), term.word);
    };
    if (std::ranges::none_of(scop.statements, hasIt))
      refuse("no loop has the bound '{}'", term.word);
    linear.add(linearize(ir::variable(term.word)), term.factor);
  }
  return linear.toExpr();
}

/// Its iterator at that place counts the other way, from the far end.
void countFromEnd(Statement& statement, int place, int64_t direction, const Expr& ends) {
  std::vector<Expr> point =
      mapped(statement.iterators, [](const std::string& name) { return ir::variable(name); });
  const Expr own = point[place];
  point[place] = minus(ends, times(own, direction));
  statement.domain = model::AffineReader(statement.iterators)
                         .relation(ir::element("", Scalar::Index, point), statement.domain)
                         .range()
                         .coalesce();
  substituteIterators(statement, {{own->name, times(minus(ends, own), direction)}});
  statement.accesses = accessesOf(statement);
}

void apply(const Halve& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.loop);
  const int place = loop.depth() - 1;
  const int64_t direction = poly::coefficient(loop.loop().rows.at(loop.statement).value, place);
  Scop scop = *plan.scop;
  const Expr ends = sumOfBounds(step.ends, scop);
  const std::map<int, int> copies = cutLoop(scop, loop, "far", [&](const Statement& statement) {
    const Expr twice = times(ir::variable(statement.iterators[place]), 2 * direction);
    return model::AffineReader(statement.iterators).truth(atMost(twice, ends)).value();
  });
  bool hasFarHalf = false;
  for (const int far : copies | std::views::values) {
    countFromEnd(scop.statements[far], place, direction, ends);
    isl::aff& value = loopsAround(scop.original, far)[place]->rows.at(far).value;
    value = value.scale(-direction);
    hasFarHalf = hasFarHalf || everRuns(scop, far);
  }
  if (!hasFarHalf) refuse("the loop has no far half");
  dropIdleStatements(scop);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Halve> Halve::kDefinition(Phase::Rewrite, "halve(S0.i, n - 1)", apply,
                                           operand(&Halve::loop), operand(&Halve::ends));

}  // namespace tunectl::transform

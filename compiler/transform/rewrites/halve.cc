// for i < n { A(i) }  ->  for i while 2i <= n - 1 { A(i) };  for i down to 0 { A_far(n - 1 - i) }

#include <span>

#include "compiler/transform/rewrites/rewrite.h"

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
}

/// The same tree, around other statements.
Schedule renumbered(const Schedule& node, const std::map<int, int>& numbers) {
  if (node.isLeaf()) return model::leaf(numbers.at(node.statement));
  Schedule loop;
  for (const auto& [index, row] : node.rows) loop.rows.emplace(numbers.at(index), row);
  for (const Schedule& child : node.children) loop.children.push_back(renumbered(child, numbers));
  return loop;
}

void apply(const Halve& step, Plan& plan) {
  const LoopRef found = findLoop(plan, step.loop);
  Scop scop = *plan.scop;
  const auto loops = loopsAround(scop.original, found.statement);
  const std::span around(loops.begin(), found.depth() - 1);
  Schedule& loop = *loops[around.size()];

  const int place = found.depth() - 1;
  const int64_t direction = poly::coefficient(loop.rows.begin()->second.value, place);
  const Expr ends = sumOfBounds(step.ends, scop);

  std::map<int, int> farOf;
  for (const int index : statementsOf(loop)) {
    Statement far = plan.statement(index);
    const Expr twice = times(ir::variable(far.iterators[place]), 2 * direction);
    const isl::set near = model::AffineReader(far.iterators).truth(atMost(twice, ends)).value();
    Statement& own = scop.statements[index];
    own.domain = own.domain.intersect(near).coalesce();
    own.accesses = accessesOf(own);
    far.domain = far.domain.subtract(near);
    countFromEnd(far, place, direction, ends);
    // A border follows its interior, whose far half is thus known.
    const bool isBorder =
        far.origin.kind == model::Origin::Kind::Border && farOf.contains(far.origin.statement);
    const model::Origin origin = {isBorder ? far.origin.kind : model::Origin::Kind::Part,
                                  isBorder ? farOf.at(far.origin.statement) : index};
    farOf[index] = addStatement(scop, std::move(far), origin, "far");
    for (Schedule* outer : around) outer->rows.emplace(farOf[index], outer->rows.at(index));
  }
  auto& siblings = (around.empty() ? scop.original : *around.back()).children;
  Schedule farLoop = renumbered(loop, farOf);
  for (auto& [index, row] : farLoop.rows) row.value = row.value.scale(-direction);
  siblings.insert(siblings.begin() + (&loop - siblings.data()) + 1, std::move(farLoop));

  const auto runs = [&](int index) {
    return !scop.statements[index].domain.intersect_params(scop.sizes.params()).is_empty();
  };
  if (std::ranges::none_of(farOf | std::views::values, runs)) refuse("the loop has no far half");
  const std::vector<int> running = filtered(scop.running(), runs);
  scop.original = restrictTo(scop.original, {running.begin(), running.end()});
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Halve> Halve::kDefinition(Phase::Rewrite, "halve(S0.i, n - 1)", apply,
                                           operand(&Halve::loop), operand(&Halve::ends));

}  // namespace tunectl::transform

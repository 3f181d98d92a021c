// for j { A }  ->  for j { A where j < k; A_eq where j == k; A_gt where j > k }

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

void apply(const Split& step, Plan& plan) {
  const int index = findStatement(plan, step.statement);
  const Statement& whole = plan.statement(index);
  ir::Linear linear{{}, step.sum.constant};
  const auto sizes = poly::parameterNames(whole.domain);
  for (const Term& term : step.sum.terms) {
    if (!contains(whole.iterators, term.word) && !contains(sizes, term.word))
      refuse("{} has no iterator or bound '{}'", whole.name, term.word);
    linear.add(linearize(ir::variable(term.word)), term.factor);
  }

  Scop scop = *plan.scop;
  int last = -1;
  for (const auto& [op, suffix] :
       {std::pair(Op::Less, ""), std::pair(Op::Equal, "eq"), std::pair(Op::Greater, "gt")}) {
    Statement part = whole;
    part.domain = whole.domain.intersect(
        *model::AffineReader(whole.iterators).truth(binary(op, linear.toExpr(), integer(0))));
    if (part.domain.is_empty()) continue;
    if (last < 0) {
      part.accesses = accessesOf(part);
      scop.statements[last = index] = std::move(part);
    } else {
      addSibling(scop, last, Side::After, std::move(part), {model::Origin::Kind::Part, index},
                 suffix);
      last = static_cast<int>(scop.statements.size()) - 1;
    }
  }
  if (last == index) refuse("all of {} lies on one side", whole.name);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Split> Split::kDefinition(Phase::Rewrite, "split(S0: j - k)", apply,
                                           subject(&Split::statement), operand(&Split::sum));

}  // namespace tunectl::transform

// for j { A }  ->  for j { A where j < k; A_eq where j == k; A_gt where j > k }

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using ir::Op;
using model::Statement;

void spell(Spelling& spelling, Split& step) {
  spelling.subject(step.statement);
  spelling.operand(step.sum);
}

void apply(const Split& step, model::Plan& plan) {
  const int index = findStatement(plan, step.statement);
  const Statement& whole = statementAt(plan, index);
  ir::Linear linear{{}, step.sum.constant};
  const auto sizes = poly::parameterNames(whole.domain);
  for (const Term& term : step.sum.terms) {
    if (std::ranges::count(whole.iterators, term.word) + std::ranges::count(sizes, term.word) == 0)
      refuse(whole.name + " has no iterator or bound '" + term.word + "'");
    linear.add(ir::linearize(ir::variable(term.word)), term.factor);
  }

  model::Scop scop = *plan.scop;
  int last = -1;
  for (const auto& [op, suffix] :
       {std::pair(Op::Less, ""), std::pair(Op::Equal, "eq"), std::pair(Op::Greater, "gt")}) {
    Statement part = whole;
    part.domain =
        whole.domain.intersect(*model::AffineReader(whole.iterators)
                                    .truth(ir::binary(op, linear.toExpr(), ir::integer(0))));
    if (part.domain.is_empty()) continue;
    if (last < 0) {
      part.accesses = model::accessesOf(part);
      scop.statements[last = index] = std::move(part);
    } else {
      addSibling(scop, last, Side::After, std::move(part), {model::Origin::Kind::Part, index},
                 suffix);
      last = static_cast<int>(scop.statements.size()) - 1;
    }
  }
  if (last == index) refuse("all of " + whole.name + " lies on one side");
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Split> Split::kDefinition = {
    {"split", Phase::Rewrite, "split(S0: j - k)"}, spell, apply};

}  // namespace tunectl::transform

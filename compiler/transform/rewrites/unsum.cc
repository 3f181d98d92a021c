// a = (x + y + z) / 3  ->  a = y; a += z; a = (a + x) / 3

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/ir/sums.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using ir::Expr;
using ir::Op;

/// A null total stands for none yet.
Expr plus(const Expr& total, const ir::Sum::Term& term) {
  if (!total) return term.isSubtracted ? ir::unary(Op::Negate, term.value) : term.value;
  return ir::binary(term.isSubtracted ? Op::Subtract : Op::Add, total, term.value);
}

Expr replaced(const Expr& expr, const Expr& part, const Expr& by) {
  if (expr == part) return by;
  return ir::mapOperands(expr, [&](const Expr& operand) { return replaced(operand, part, by); });
}

/// The target will hold partial sums, which nothing else in the statement may see.
bool readsTarget(model::Statement statement, const Expr& value) {
  statement.code[0].value = value;
  const std::vector<model::Access> accesses = model::accessesOf(statement);
  const model::Access& write = *std::ranges::find(accesses, true, &model::Access::isWrite);
  return !write.isRegular || std::ranges::any_of(accesses, [&](const model::Access& read) {
    return !read.isWrite && read.array() == write.array() &&
           !read.relation.is_disjoint(write.relation);
  });
}

void spell(Spelling& spelling, Unsum& step) {
  spelling.subject(step.statement);
  spelling.operands(step.terms);
}

void apply(const Unsum& step, model::Plan& plan) {
  const int index = findStatement(plan, step.statement);
  const model::Statement& whole = statementAt(plan, index);
  if (!plan.scop->relaxed) refuse("it rounds differently, and needs --fp relaxed");
  const ir::Sum sum = ir::longestSum(whole.code);
  if (sum.terms.empty()) refuse(whole.name + " is not one assignment of a sum");
  const Expr target = whole.code[0].target;

  // The target's own value, where it is a term, starts the sum.
  std::vector<bool> isTaken(sum.terms.size());
  const auto own = std::ranges::find_if(sum.terms, [&](const ir::Sum::Term& term) {
    return !term.isSubtracted && ir::same(ir::simplify(term.value), ir::simplify(target));
  });
  Expr total;
  Expr others;
  for (auto term = sum.terms.begin(); term != sum.terms.end(); ++term) {
    if (term != own) others = plus(others, *term);
  }
  if (readsTarget(whole, replaced(whole.code[0].value, sum.whole, others))) {
    refuse(whole.name + " reads its target other than as one term of the sum");
  }
  if (own != sum.terms.end()) {
    isTaken[own - sum.terms.begin()] = true;
    total = target;
  }

  model::Scop scop = *plan.scop;
  for (const int64_t number : step.terms) {
    checked(number, 1, std::ssize(sum.terms));
    if (isTaken[number - 1]) {
      refuse(fmt::format("term {} is the target itself, or is named twice", number));
    }
    isTaken[number - 1] = true;
    model::Statement update = whole;
    update.code[0].value = plus(std::exchange(total, target), sum.terms[number - 1]);
    addSibling(scop, index, Side::Before, std::move(update), {model::Origin::Kind::Term, index},
               std::to_string(number));
  }
  for (size_t term = 0; term < sum.terms.size(); ++term) {
    if (!isTaken[term]) total = plus(total, sum.terms[term]);
  }
  model::Statement& last = scop.statements[index];
  last.code[0].value = replaced(whole.code[0].value, sum.whole, total);
  last.accesses = model::accessesOf(last);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Unsum> Unsum::kDefinition = {
    {"unsum", Phase::Rewrite, "unsum(S0: 6, 7, 8, 9)"}, spell, apply};

}  // namespace tunectl::transform

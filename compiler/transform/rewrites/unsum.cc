// a = (x + y + z) / 3  ->  a = y; a += z; a = (a + x) / 3

#include "compiler/ir/sums.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

/// A null total stands for none yet.
Expr plus(const Expr& total, const ir::Sum::Term& term) {
  if (!total) return term.isSubtracted ? unary(Op::Negate, term.value) : term.value;
  return binary(term.isSubtracted ? Op::Subtract : Op::Add, total, term.value);
}

Expr replaced(const Expr& expr, const Expr& part, const Expr& by) {
  if (expr == part) return by;
  return mapOperands(expr, [&](const Expr& operand) { return replaced(operand, part, by); });
}

/// The target will hold partial sums, which nothing else in the statement may see.
bool readsTarget(Statement statement, const Expr& value) {
  statement.code[0].value = value;
  const std::vector<Access> accesses = accessesOf(statement);
  const Access& write = *std::ranges::find(accesses, true, &Access::isWrite);
  return !write.isRegular || std::ranges::any_of(accesses, [&](const Access& read) {
    return !read.isWrite && read.array() == write.array() &&
           !read.relation.is_disjoint(write.relation);
  });
}

void apply(const Unsum& step, Plan& plan) {
  const int index = findStatement(plan, step.statement);
  const Statement& whole = plan.statement(index);
  if (!plan.scop->relaxed) refuse("it rounds differently, and needs --fp relaxed");
  const ir::Sum sum = ir::longestSum(whole.code);
  if (sum.terms.empty()) refuse("{} is not one assignment of a sum", whole.name);
  const Expr target = whole.code[0].target;

  // The target's own value, where it is a term, starts the sum.
  std::vector<bool> isTaken(sum.terms.size());
  const auto own = std::ranges::find_if(sum.terms, [&](const ir::Sum::Term& term) {
    return !term.isSubtracted && same(simplify(term.value), simplify(target));
  });
  Expr total;
  Expr others;
  for (auto term = sum.terms.begin(); term != sum.terms.end(); ++term) {
    if (term != own) others = plus(others, *term);
  }
  if (readsTarget(whole, replaced(whole.code[0].value, sum.whole, others))) {
    refuse("{} reads its target other than as one term of the sum", whole.name);
  }
  if (own != sum.terms.end()) {
    isTaken[own - sum.terms.begin()] = true;
    total = target;
  }

  Scop scop = *plan.scop;
  for (const int64_t number : step.terms) {
    checked(number, 1, std::ssize(sum.terms));
    if (isTaken[number - 1]) {
      refuse("term {} is the target itself, or is named twice", number);
    }
    isTaken[number - 1] = true;
    Statement update = whole;
    update.code[0].value = plus(std::exchange(total, target), sum.terms[number - 1]);
    addSibling(scop, index, Side::Before, std::move(update), {model::Origin::Kind::Term, index},
               std::to_string(number));
  }
  for (size_t term = 0; term < sum.terms.size(); ++term) {
    if (!isTaken[term]) total = plus(total, sum.terms[term]);
  }
  Statement& last = scop.statements[index];
  last.code[0].value = replaced(whole.code[0].value, sum.whole, total);
  last.accesses = accessesOf(last);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Unsum> Unsum::kDefinition(Phase::Rewrite, "unsum(S0: 6, 7, 8, 9)", apply,
                                           subject(&Unsum::statement), operands(&Unsum::terms));

}  // namespace tunectl::transform

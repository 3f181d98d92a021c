#include "compiler/ir/sums.h"

namespace tunectl::ir {
namespace {

void collectTerms(const Expr& expr, bool isSubtracted, std::vector<Sum::Term>& terms) {
  if (expr->op != Op::Add && expr->op != Op::Subtract) return terms.push_back({expr, isSubtracted});
  collectTerms(expr->operands[0], isSubtracted, terms);
  terms.push_back({expr->operands[1], isSubtracted != (expr->op == Op::Subtract)});
}

void findLongest(const Expr& expr, Scalar type, Sum& longest) {
  if (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) return;
  Sum here = {expr};
  if (expr->type == type) collectTerms(expr, false, here.terms);
  if (here.terms.size() > std::max<size_t>(longest.terms.size(), 1)) longest = here;
  for (const Expr& operand : expr->operands) findLongest(operand, type, longest);
}

}  // namespace

Sum longestSum(const Block& code) {
  Sum longest;
  if (code.size() == 1 && code[0].kind == Stmt::Kind::Assign && !code[0].fold &&
      code[0].target->op == Op::Element && !isInteger(code[0].target->type)) {
    findLongest(code[0].value, code[0].target->type, longest);
  }
  return longest;
}

}  // namespace tunectl::ir

#include "compiler/frontend/values/normal_form.h"

#include <algorithm>

#include "compiler/frontend/facts/refusal.h"

namespace tunectl::frontend {
namespace {

using ir::Expr;
using ir::Op;

constexpr size_t kMostTerms = 256;

[[noreturn]] void refuseSize() { refuse({}, "a bound or subscript here is too large to analyse"); }

bool isRingOperation(const Expr& expr) {
  return expr->op == Op::Add || expr->op == Op::Subtract || expr->op == Op::Multiply ||
         expr->op == Op::Negate;
}

void gatherAssumptions(const Expr& expr, std::vector<Expr>& found) {
  if (expr->op == Op::Within) {
    const Expr bare =
        ir::within(Polynomial(expr->operands[0]).toExpr(), expr->operands[1], expr->operands[2]);
    if (std::ranges::none_of(found, [&](const Expr& known) { return ir::same(known, bare); })) {
      found.push_back(bare);
    }
    gatherAssumptions(expr->operands[0], found);
  } else if (isRingOperation(expr)) {
    for (const Expr& operand : expr->operands) gatherAssumptions(operand, found);
  }
}

}  // namespace

int64_t CheckedIntegers::sum(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a) || a == INT64_MIN) refuseSize();
  return a;
}

int64_t CheckedIntegers::product(int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) refuseSize();
  return a;
}

void CheckedIntegers::admit(size_t terms) {
  if (terms > kMostTerms) refuseSize();
}

std::vector<Expr> assumptionsOf(const Expr& expr) {
  std::vector<Expr> found;
  gatherAssumptions(expr, found);
  return found;
}

Expr assuming(Expr expr, const std::vector<Expr>& assumptions) {
  for (const Expr& assumption : assumptions) {
    const auto& operands = assumption->operands;
    expr = Polynomial(operands[0]) == Polynomial(expr)
               ? ir::within(expr, operands[1], operands[2])
               : plus(expr, times(ir::integer(0), assumption));
  }
  return expr;
}

Expr normalized(const Expr& expr) {
  return assuming(Polynomial(expr).toExpr(), assumptionsOf(expr));
}

}  // namespace tunectl::frontend

#include "compiler/ir/certainty.h"

#include "compiler/ir/passes.h"

namespace tunectl::ir {
namespace {

using ExprSet = std::set<Expr, ExprLess>;

void addCommon(const ExprSet& a, const ExprSet& b, ExprSet& certain) {
  std::ranges::set_intersection(a, b, std::inserter(certain, certain.end()), ExprLess());
}

void collectCertain(const Expr& expr, ExprSet& certain) {
  if (!certain.insert(expr).second) return;
  for (const Expr& operand : expr->operands) {
    collectCertain(operand, certain);
    if (branches(expr)) break;
  }
  if (expr->op != Op::Select) return;
  ExprSet taken;
  ExprSet left;
  collectCertain(expr->operands[1], taken);
  collectCertain(expr->operands[2], left);
  addCommon(taken, left, certain);
}

}  // namespace

ExprSet certainIn(const Block& code) {
  ExprSet certain;
  for (const Stmt& stmt : code) {
    if (stmt.target) collectCertain(stmt.target, certain);
    if (stmt.value) collectCertain(stmt.value, certain);
    if (stmt.kind == Stmt::Kind::If)
      addCommon(certainIn(stmt.body), certainIn(stmt.otherwise), certain);
  }
  return certain;
}

bool alwaysAssigns(const Block& code, const Expr& target) {
  return std::ranges::any_of(code, [&](const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Assign) return same(stmt.target, target);
    return stmt.kind == Stmt::Kind::If && alwaysAssigns(stmt.body, target) &&
           alwaysAssigns(stmt.otherwise, target);
  });
}

}  // namespace tunectl::ir

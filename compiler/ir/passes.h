#pragma once

// The words in which passes make expressions, and ask about blocks.

#include "compiler/ir/lists.h"
#include "compiler/ir/stmt.h"

namespace tunectl::ir {

inline Expr plus(const Expr& a, int64_t b) { return plus(a, integer(b)); }
inline Expr times(const Expr& a, int64_t b) { return times(a, integer(b)); }
inline Expr floorDivide(const Expr& a, int64_t b) { return binary(Op::FloorDivide, a, integer(b)); }
inline Expr minOf(const Expr& a, const Expr& b) { return binary(Op::Min, a, b); }
inline Expr maxOf(const Expr& a, const Expr& b) { return binary(Op::Max, a, b); }
inline Expr lessThan(const Expr& a, const Expr& b) { return binary(Op::Less, a, b); }
inline Expr atMost(const Expr& a, const Expr& b) { return binary(Op::LessEqual, a, b); }
inline Expr atLeast(const Expr& a, const Expr& b) { return binary(Op::GreaterEqual, a, b); }
inline Expr logicalAnd(const Expr& a, const Expr& b) { return binary(Op::And, a, b); }
inline Expr logicalOr(const Expr& a, const Expr& b) { return binary(Op::Or, a, b); }
inline Expr number(int value, Scalar type) { return cast(type, integer(value, Scalar::Int)); }

inline Stmt invocation(const std::string& function, std::vector<Expr> arguments) {
  return {.kind = Stmt::Kind::Evaluate, .value = call(function, Scalar::Int, std::move(arguments))};
}

inline Expr addressOf(const Expr& place) { return call("&", place->type, {place}); }

/// Whether its first operand decides which of the others are evaluated.
inline bool branches(const Expr& expr) {
  return expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
}
/// Of a branch: whether that arm is evaluated where the first operand holds, or else where it
/// fails.
inline bool isTrueArm(const Expr& branch, size_t arm) { return arm == 1 && branch->op != Op::Or; }
inline Expr conditionOf(const Expr& branch, size_t arm) {
  return isTrueArm(branch, arm) ? branch->operands[0] : unary(Op::Not, branch->operands[0]);
}

inline bool hasPart(const Expr& whole, const Expr& part) {
  return anyOf(whole, [&](const Expr& node) { return same(node, part); });
}
inline bool hasOp(const Expr& expr, Op op) {
  return anyOf(expr, [&](const Expr& node) { return node->op == op; });
}

inline bool anyOf(const Block& code, const std::function<bool(const Expr&)>& predicate) {
  bool found = false;
  visitExpressions(code, [&](const Expr& node) { found = found || predicate(node); });
  return found;
}

inline bool hasStatement(const Block& code, const std::function<bool(const Stmt&)>& predicate) {
  return std::ranges::any_of(code, [&](const Stmt& stmt) {
    return predicate(stmt) || hasStatement(stmt.body, predicate) ||
           hasStatement(stmt.otherwise, predicate);
  });
}

inline Block rewrite(const Block& code, const std::function<Expr(const Expr&)>& replace) {
  return mapExpressions(code, [&](const Expr& expr) { return rewrite(expr, replace); });
}

inline Block redirected(const Block& code, const Expr& from, const Expr& to) {
  return rewrite(code, [&](const Expr& node) { return same(node, from) ? to : node; });
}

}  // namespace tunectl::ir

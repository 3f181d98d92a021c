#include "compiler/ir/expr.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace tunectl::ir {
namespace {

std::optional<int64_t> divide(Op op, int64_t a, int64_t b) {
  if (b == 0 || (b == -1 && a == std::numeric_limits<int64_t>::min())) return std::nullopt;
  const bool roundedUp = a % b != 0 && (a < 0) != (b < 0);
  switch (op) {
    case Op::Divide: return a / b;
    case Op::Remainder: return a % b;
    case Op::FloorDivide: return a / b - (roundedUp ? 1 : 0);
    default: return a % b + (roundedUp ? b : 0);
  }
}

std::optional<int64_t> fold(Op op, int64_t a, int64_t b) {
  int64_t result = 0;
  const auto unless = [&](bool overflow) {
    return overflow ? std::nullopt : std::optional(result);
  };
  switch (op) {
    case Op::Add: return unless(__builtin_add_overflow(a, b, &result));
    case Op::Subtract: return unless(__builtin_sub_overflow(a, b, &result));
    case Op::Multiply: return unless(__builtin_mul_overflow(a, b, &result));
    case Op::Divide:
    case Op::Remainder:
    case Op::FloorDivide:
    case Op::Modulo: return divide(op, a, b);
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::And: return a != 0 && b != 0;
    case Op::Or: return a != 0 || b != 0;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    default: return std::nullopt;
  }
}

/// Null where no identity applies.
Expr simplifyIndex(Op op, const Expr& left, const Expr& right) {
  if (left->op == Op::Integer && right->op == Op::Integer) {
    if (const auto value = fold(op, left->value, right->value)) return integer(*value);
  }
  const auto otherThan = [&](int64_t identity) -> Expr {
    if (isConstant(left, identity)) return right;
    return isConstant(right, identity) ? left : nullptr;
  };
  switch (op) {
    case Op::Add: return otherThan(0);
    case Op::Multiply: return otherThan(1);
    case Op::Subtract: return isConstant(right, 0) ? left : nullptr;
    case Op::Divide:
    case Op::FloorDivide: return isConstant(right, 1) ? left : nullptr;
    case Op::Min:
    case Op::Max: return same(left, right) ? left : nullptr;
    case Op::And:
    case Op::Or: {
      const Expr other = otherThan(op == Op::And ? 1 : 0);
      return other && isTruthValue(other->op) ? other : nullptr;
    }
    default: return nullptr;
  }
}

Scalar truthType(const Expr& a, const Expr& b) {
  return a->type == Scalar::Index && b->type == Scalar::Index ? Scalar::Index : Scalar::Int;
}

}  // namespace

Expr make(Node node) { return std::make_shared<const Node>(std::move(node)); }

Expr integer(int64_t value, Scalar type) {
  return make({.op = Op::Integer, .type = type, .value = value});
}

Expr literal(std::string text, Scalar type) {
  return make({.op = Op::Literal, .type = type, .name = std::move(text)});
}

Expr variable(std::string name, Scalar type, int lanes) {
  return make({.op = Op::Variable, .type = type, .lanes = lanes, .name = std::move(name)});
}

Expr element(std::string array, Scalar type, std::vector<Expr> subscripts) {
  return make({Op::Element, type, 1, 0, std::move(array), std::move(subscripts)});
}

Expr cast(Scalar type, Expr operand) {
  if (operand->type == type) return operand;
  return make({.op = Op::Cast, .type = type, .lanes = operand->lanes, .operands = {operand}});
}

Expr call(std::string function, Scalar type, std::vector<Expr> arguments) {
  return make({Op::Call, type, 1, 0, std::move(function), std::move(arguments)});
}

Expr unary(Op op, Expr operand) {
  if (operand->type == Scalar::Index && operand->op == Op::Integer) {
    if (op == Op::Negate) return binary(Op::Subtract, integer(0), operand);
    if (op == Op::Not) return integer(operand->value == 0 ? 1 : 0);
  }
  const Scalar type = op == Op::Not ? truthType(operand, operand) : operand->type;
  return make({.op = op, .type = type, .lanes = operand->lanes, .operands = {operand}});
}

Expr binary(Op op, Expr left, Expr right) {
  if (left->type == Scalar::Index && right->type == Scalar::Index) {
    if (Expr simpler = simplifyIndex(op, left, right)) return simpler;
  }
  const bool truth = isComparison(op) || op == Op::And || op == Op::Or;
  const Scalar type = truth ? truthType(left, right) : left->type;
  return make({.op = op, .type = type, .lanes = left->lanes, .operands = {left, right}});
}

Expr select(Expr condition, Expr whenTrue, Expr whenFalse) {
  if (condition->op == Op::Integer) return condition->value != 0 ? whenTrue : whenFalse;
  return make({.op = Op::Select,
               .type = whenTrue->type,
               .lanes = whenTrue->lanes,
               .operands = {condition, whenTrue, whenFalse}});
}

Expr within(Expr value, Expr lowest, Expr highest) {
  return make({.op = Op::Within,
               .type = Scalar::Index,
               .operands = {std::move(value), std::move(lowest), std::move(highest)}});
}

bool isComparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

bool isSquare(const Node& call) {
  if (call.op != Op::Call || (call.name != "__builtin_pow" && call.name != "__builtin_powf"))
    return false;
  Expr exponent = call.operands[1];
  while (exponent->op == Op::Cast) exponent = exponent->operands[0];
  return isConstant(exponent, 2) || exponent->name == "2.0" || exponent->name == "2.0f";
}

bool isConstant(const Expr& expr, int64_t value) {
  return expr->op == Op::Integer && expr->value == value;
}

int compare(const Expr& a, const Expr& b) {
  if (a == b) return 0;
  const auto head = [](const Node& node) {
    return std::tuple(node.op, node.type, node.lanes, node.value, std::string_view(node.name),
                      node.operands.size());
  };
  if (const auto order = head(*a) <=> head(*b); order != 0) return order < 0 ? -1 : 1;
  for (size_t i = 0; i < a->operands.size(); ++i) {
    if (const int order = compare(a->operands[i], b->operands[i])) return order;
  }
  return 0;
}

void visit(const Expr& expr, const std::function<void(const Expr&)>& visitor) {
  for (const Expr& operand : expr->operands) ir::visit(operand, visitor);
  visitor(expr);
}

bool anyOf(const Expr& expr, const std::function<bool(const Expr&)>& predicate) {
  return predicate(expr) || std::ranges::any_of(expr->operands, [&](const Expr& operand) {
           return anyOf(operand, predicate);
         });
}

bool mentions(const Expr& expr, const std::string& variable) {
  return anyOf(expr, [&](const Expr& e) { return e->op == Op::Variable && e->name == variable; });
}

bool isClosed(const Expr& expr) {
  return !anyOf(expr, [](const Expr& e) { return e->op == Op::Variable || e->op == Op::Element; });
}

Expr mapOperands(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  std::vector<Expr> operands;
  operands.reserve(expr->operands.size());
  for (const Expr& operand : expr->operands) operands.push_back(replace(operand));
  if (operands == expr->operands) return expr;
  return make({expr->op, expr->type, expr->lanes, expr->value, expr->name, std::move(operands)});
}

Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  return replace(mapOperands(expr, [&](const Expr& operand) { return rewrite(operand, replace); }));
}

Expr substitute(const Expr& expr, const std::map<std::string, Expr>& variables) {
  return rewrite(expr, [&](const Expr& node) {
    const auto found = node->op == Op::Variable ? variables.find(node->name) : variables.end();
    return found == variables.end() ? node : found->second;
  });
}

std::optional<int64_t> evaluate(const Expr& expr, const std::map<std::string, int64_t>& variables) {
  if (expr->op == Op::Integer) return expr->value;
  if (expr->op == Op::Variable) {
    const auto found = variables.find(expr->name);
    return found == variables.end() ? std::nullopt : std::optional(found->second);
  }
  if (expr->type != Scalar::Index || expr->operands.empty()) return std::nullopt;
  const auto first = evaluate(expr->operands[0], variables);
  if (!first) return std::nullopt;
  switch (expr->op) {
    case Op::Cast:
    case Op::Within: return first;
    case Op::Negate: return fold(Op::Subtract, 0, *first);
    case Op::Not: return *first == 0;
    case Op::Select: return evaluate(expr->operands[*first != 0 ? 1 : 2], variables);
    default: break;
  }
  if (expr->operands.size() != 2) return std::nullopt;
  const auto second = evaluate(expr->operands[1], variables);
  return second ? fold(expr->op, *first, *second) : std::nullopt;
}

}  // namespace tunectl::ir

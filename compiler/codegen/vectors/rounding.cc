#include "compiler/codegen/vectors/rounding.h"

#include <algorithm>

#include "compiler/model/fusing.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using model::Fuses;

constexpr int64_t kUsual = 1;

Expr fused(const model::MultiplyAdd& sum, Fuses side) {
  const auto& operands = sum.sum->operands;
  if (side == Fuses::None) return ir::binary(sum.sum->op, operands[0], operands[1]);
  const model::Product& product = *sum.product(side);
  const bool subtracts = sum.sum->op == Op::Subtract;
  const bool isLeft = side == Fuses::Left;
  const bool negatesProduct = product.isNegated != (subtracts && !isLeft);
  return ir::make({.op = Op::Fused,
                   .type = sum.sum->type,
                   .value = (negatesProduct ? 1 : 0) + (subtracts && isLeft ? 2 : 0),
                   .operands = {product.first, product.second, operands[isLeft ? 1 : 0]}});
}

ir::Block atLevel(const ir::Block& code, int level) {
  return model::mapMultiplyAdds(
      code, [&](const model::MultiplyAdd& sum) { return fused(sum, sum.fusing()[level]); });
}

/// Chooses as far out as it can, so that neither version is repeated within the other.
Expr either(const Expr& isUsual, const Expr& usual, const Expr& other) {
  if (ir::same(usual, other)) return usual;
  if (usual->op != Op::Element && !ir::isInteger(usual->type)) {
    return ir::make({.op = Op::Select,
                     .type = usual->type,
                     .value = kUsual,
                     .operands = {isUsual, usual, other}});
  }
  size_t next = 0;
  return ir::mapOperands(usual, [&](const Expr& operand) {
    return either(isUsual, operand, other->operands[next++]);
  });
}

ir::Block either(const Expr& isUsual, const ir::Block& usual, const ir::Block& other) {
  std::vector<Expr> others;
  ir::mapExpressions(other, [&](const Expr& expr) { return others.emplace_back(expr); });
  size_t next = 0;
  return ir::mapExpressions(
      usual, [&](const Expr& expr) { return either(isUsual, expr, others[next++]); });
}

ir::Block withFusedSums(const model::Statement& statement) {
  const std::vector<model::MultiplyAdd> sums = model::multiplyAddsIn(statement.code);
  ir::Block code = atLevel(statement.code, 0);
  for (int level = 1; level < model::kFusingLevels; ++level) {
    const auto changes = [&](const model::MultiplyAdd& sum) {
      return sum.fusing()[level] != sum.fusing()[level - 1];
    };
    if (std::ranges::none_of(sums, changes)) continue;
    code = either(model::isInWholeGroup(statement.lap.value(), level),
                  atLevel(statement.code, level), code);
  }
  return code;
}

/// gcc takes fmax and fmin to commute, though the C library tells zeros apart by their places. It
/// passes the operands in the order in which it numbers their values, which this follows.
class OperandOrder {
 public:
  OperandOrder(const ir::Block& code, const model::Scop& scop) : scop_(scop) {
    ir::visitStatements(code, [&](const ir::Stmt& stmt) {
      if (stmt.value && stmt.target && stmt.target->op == Op::Variable)
        locals_.try_emplace(stmt.target->name, locals_.size());
    });
  }

  bool swaps(const Expr& first, const Expr& second) const { return rank(second) <= rank(first); }

 private:
  enum class Kind : uint8_t { Unnamed, Local, Given, Carried, Constant };

  /// Unnamed values tie, and gcc evaluates the second of them first.
  std::pair<Kind, size_t> rank(const Expr& operand) const {
    if (operand->op == Op::Variable) {
      const auto local = locals_.find(operand->name);
      return local == locals_.end() ? std::pair(Kind::Given, size_t{0})
                                    : std::pair(Kind::Local, local->second);
    }
    if (operand->op == Op::Element) {
      // A scalar has no strides, even where each iteration has a copy of it.
      const auto array = std::ranges::find(scop_.arrays, operand->name, &ir::Array::name);
      const bool isScalar = array != scop_.arrays.end() && array->strides.empty();
      return {isScalar ? Kind::Carried : Kind::Unnamed, 0};
    }
    return {ir::isClosed(operand) ? Kind::Constant : Kind::Unnamed, 0};
  }

  const model::Scop& scop_;
  std::map<std::string, size_t> locals_;
};

ir::Block withOrderedExtremes(const ir::Block& code, const model::Scop& scop) {
  static const std::map<std::string, std::string> macros = {
      {"__builtin_fmax", "TUNECTL_DOUBLE_MAX"},
      {"__builtin_fmaxf", "TUNECTL_FLOAT_MAX"},
      {"__builtin_fmin", "TUNECTL_DOUBLE_MIN"},
      {"__builtin_fminf", "TUNECTL_FLOAT_MIN"}};
  const OperandOrder order(code, scop);
  const auto ordered = [&](const Expr& node) {
    if (node->op != Op::Call || !macros.contains(node->name)) return node;
    const auto& operands = node->operands;
    const Expr swaps = ir::integer(order.swaps(operands[0], operands[1]) ? 1 : 0, ir::Scalar::Int);
    return ir::call(macros.at(node->name), node->type, {operands[0], operands[1], swaps});
  };
  return ir::mapExpressions(code, [&](const Expr& expr) { return ir::rewrite(expr, ordered); });
}

}  // namespace

ir::Block withExplicitRounding(const model::Statement& statement, const model::Scop& scop) {
  return withOrderedExtremes(withFusedSums(statement), scop);
}

bool isUsualChoice(const Expr& expr) { return expr->op == Op::Select && expr->value == kUsual; }

}  // namespace tunectl::codegen

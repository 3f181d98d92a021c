#include "compiler/codegen/vectors/rounding.h"

#include <algorithm>

#include "compiler/model/fusing.h"

namespace tunectl::codegen {
namespace {

using model::Fuses;

constexpr int64_t kUsual = 1;

Expr fused(const model::MultiplyAdd& sum, Fuses side) {
  const auto& operands = sum.sum->operands;
  if (side == Fuses::None) return binary(sum.sum->op, operands[0], operands[1]);
  const model::Product& product = *sum.product(side);
  const bool subtracts = sum.sum->op == Op::Subtract;
  const bool isLeft = side == Fuses::Left;
  const bool negatesProduct = product.isNegated != (subtracts && !isLeft);
  return ir::make({.op = Op::Fused,
                   .type = sum.sum->type,
                   .value = (negatesProduct ? 1 : 0) + (subtracts && isLeft ? 2 : 0),
                   .operands = {product.first, product.second, operands[isLeft ? 1 : 0]}});
}

Block atLevel(const Block& code, int level) {
  return model::mapMultiplyAdds(
      code, [&](const model::MultiplyAdd& sum) { return fused(sum, sum.fusing()[level]); });
}

/// Chooses as far out as it can, so that neither version is repeated within the other.
Expr either(const Expr& isUsual, const Expr& usual, const Expr& other) {
  if (same(usual, other)) return usual;
  if (usual->op != Op::Element && !isInteger(usual->type))
    return ir::make({Op::Select, usual->type, 1, kUsual, "", {isUsual, usual, other}});
  size_t next = 0;
  return mapOperands(usual, [&](const Expr& operand) {
    return either(isUsual, operand, other->operands[next++]);
  });
}

Block either(const Expr& isUsual, const Block& usual, const Block& other) {
  std::vector<Expr> others;
  mapExpressions(other, [&](const Expr& expr) { return others.emplace_back(expr); });
  size_t next = 0;
  return mapExpressions(usual,
                        [&](const Expr& expr) { return either(isUsual, expr, others[next++]); });
}

Block withFusedSums(const Statement& statement) {
  const std::vector<model::MultiplyAdd> sums = model::multiplyAddsIn(statement.code);
  Block code = atLevel(statement.code, 0);
  for (int level = 1; level < model::kFusingLevels; ++level) {
    const auto changes = [&](const model::MultiplyAdd& sum) {
      return sum.fusing()[level] != sum.fusing()[level - 1];
    };
    if (std::ranges::none_of(sums, changes)) continue;
    code =
        either(isInWholeGroup(statement.lap.value(), level), atLevel(statement.code, level), code);
  }
  return code;
}

/// gcc takes fmax and fmin to commute, though the C library tells zeros apart by their places. It
/// passes the operands in the order in which it numbers their values, which this follows. Unnamed
/// values tie, and it evaluates the second of them first.
auto rankOf(const Expr& operand, const Names& locals, const Scop& scop) {
  enum class Kind : uint8_t { Unnamed, Local, Given, Carried, Constant };
  if (operand->op == Op::Variable)
    return std::pair(contains(locals, operand->name) ? Kind::Local : Kind::Given,
                     indexOf(locals, operand->name));
  if (operand->op != Op::Element)
    return std::pair(isClosed(operand) ? Kind::Constant : Kind::Unnamed, 0);
  // A scalar has no strides. A copy counts as what it stands for.
  const Array& array = scop.array(operand->name);
  const auto source = std::ranges::find(scop.arrays, array.sourceName(), &Array::name);
  return std::pair((source == scop.arrays.end() ? array : *source).strides.empty() ? Kind::Carried
                                                                                   : Kind::Unnamed,
                   0);
}

Block withOrderedExtremes(const Block& code, const Scop& scop) {
  static const std::map<std::string, std::string> macros = {
      {"__builtin_fmax", "TUNECTL_DOUBLE_MAX"},
      {"__builtin_fmaxf", "TUNECTL_FLOAT_MAX"},
      {"__builtin_fmin", "TUNECTL_DOUBLE_MIN"},
      {"__builtin_fminf", "TUNECTL_FLOAT_MIN"}};
  Names locals;
  visitStatements(code, [&](const Stmt& stmt) {
    if (stmt.value && stmt.target && stmt.target->op == Op::Variable)
      locals.push_back(stmt.target->name);
  });
  const auto ordered = [&](const Expr& node) {
    if (node->op != Op::Call || !macros.contains(node->name)) return node;
    const auto& operands = node->operands;
    const bool swaps = rankOf(operands[1], locals, scop) <= rankOf(operands[0], locals, scop);
    return ir::call(macros.at(node->name), node->type,
                    {operands[0], operands[1], integer(swaps ? 1 : 0, Scalar::Int)});
  };
  return rewrite(code, ordered);
}

}  // namespace

Block withExplicitRounding(const Statement& statement, const Scop& scop) {
  return withOrderedExtremes(withFusedSums(statement), scop);
}

bool isUsualChoice(const Expr& expr) { return expr->op == Op::Select && expr->value == kUsual; }

}  // namespace tunectl::codegen

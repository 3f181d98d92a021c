#include "compiler/codegen/vectors/rounding.h"

#include <algorithm>
#include <ranges>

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

Block atSeat(const Block& code, int seat) {
  return model::mapMultiplyAdds(
      code, [&](const model::MultiplyAdd& sum) { return fused(sum, sum.fusing()[seat]); });
}

struct Choice {
  Expr condition;
  int64_t mark = 0;
};

/// Chooses as far out as it can, so that neither version is repeated within the other.
Expr either(const Choice& choice, const Expr& chosen, const Expr& other) {
  if (same(chosen, other)) return chosen;
  if (chosen->op != Op::Element && !isInteger(chosen->type)) {
    return ir::make(
        {Op::Select, chosen->type, 1, choice.mark, "", {choice.condition, chosen, other}});
  }
  size_t next = 0;
  return mapOperands(chosen, [&](const Expr& operand) {
    return either(choice, operand, other->operands[next++]);
  });
}

Block either(const Choice& choice, const Block& chosen, const Block& other) {
  std::vector<Expr> others;
  mapExpressions(other, [&](const Expr& expr) { return others.emplace_back(expr); });
  size_t next = 0;
  return mapExpressions(chosen,
                        [&](const Expr& expr) { return either(choice, expr, others[next++]); });
}

/// For an iteration that groups of 8 leave over.
Expr isAtOneOf(const std::vector<int>& seats, const model::Lap& lap) {
  const Expr code = plus(times(leftOver(lap), ir::kGroup), placeInGroup(lap));
  Expr any;
  for (const int seat : seats) {
    const auto [level, over, nth] = ir::kSeating[seat];
    const Expr isIt = binary(Op::Equal, code, integer(int64_t{over} * ir::kGroup + nth));
    any = any ? binary(Op::Or, any, isIt) : isIt;
  }
  return any;
}

Block withFusedSums(const Statement& statement) {
  const std::vector<model::Fusing> fusings =
      mapped(model::multiplyAddsIn(statement.code), [](const auto& sum) { return sum.fusing(); });
  const auto sidesAt = [&](int seat) {
    return mapped(fusings, [&](const model::Fusing& fusing) { return fusing[seat]; });
  };
  Block code;
  std::optional<std::vector<Fuses>> below;  // Where all seats of the last level agree.
  for (int level = 0; level < ir::kLevels; ++level) {
    const std::vector<std::vector<int>> parties = model::partiesAt(level, sidesAt);
    const auto sides = parties.size() == 1 ? std::optional(sidesAt(parties[0][0])) : std::nullopt;
    if (sides && sides == below) continue;
    below = sides;
    Block own = atSeat(statement.code, parties[0][0]);
    for (const std::vector<int>& seats : parties | std::views::drop(1))
      own =
          either({isAtOneOf(seats, statement.lap.value())}, atSeat(statement.code, seats[0]), own);
    code = level == 0 ? own
                      : either({isInWholeGroup(statement.lap.value(), level), kUsual}, own, code);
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

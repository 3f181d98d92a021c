#include "compiler/ir/folds.h"

#include "compiler/ir/complex.h"
#include "compiler/ir/linear.h"
#include "compiler/ir/passes.h"

namespace tunectl::ir {
namespace {

constexpr int kMostLocals = 4;

bool holds(const Expr& expr, const Expr& target) {
  const Expr wanted = simplify(target);
  return anyOf(simplify(expr), [&](const Expr& node) { return same(node, wanted); });
}

/// Integers wrap around, so that a partial result may overflow where the whole does not.
Expr wrapping(Op op, const Expr& left, const Expr& right) {
  if (!isInteger(left->type)) return binary(op, left, right);
  const Scalar wide = sizeOf(left->type) > 4 ? Scalar::UnsignedLong : Scalar::UnsignedInt;
  return cast(left->type, binary(op, cast(wide, left), cast(wide, right)));
}

/// The value again, if one operator alone lies on the way down to the target; else null.
Expr asChain(const Expr& value, const Expr& target, std::optional<Op>& fold) {
  if (same(value, target)) return value;
  const auto& operands = value->operands;
  if (isInteger(value->type) != isInteger(target->type) || value->type > Scalar::Double ||
      sizeOf(value->type) < sizeOf(target->type) || value->type == Scalar::Bool) {
    return nullptr;
  }
  if (value->op == Op::Cast) {
    const Expr inside = asChain(operands[0], target, fold);
    return inside ? cast(value->type, inside) : nullptr;
  }
  const Op op = value->op == Op::Subtract ? Op::Add : value->op;
  const bool associates = op == Op::Add || op == Op::Multiply || op == Op::BitAnd ||
                          op == Op::BitOr || op == Op::BitXor;
  if (!associates || fold.value_or(op) != op) return nullptr;
  fold = op;
  const bool onLeft = holds(operands[0], target);
  if (onLeft == holds(operands[1], target) || (!onLeft && value->op == Op::Subtract))
    return nullptr;
  const Expr inside = asChain(operands[onLeft ? 0 : 1], target, fold);
  if (!inside) return nullptr;
  return wrapping(value->op, onLeft ? inside : operands[0], onLeft ? operands[1] : inside);
}

Expr folded(Op fold, const Expr& total, const Expr& term) {
  if (fold != Op::Min && fold != Op::Max) return wrapping(fold, total, term);
  return select(binary(fold == Op::Min ? Op::Less : Op::Greater, term, total), term, total);
}

/// What a promoted value was before, if it had that type.
Expr unpromoted(const Expr& value, Scalar type) {
  const bool promoted = value->op == Op::Cast && value->operands[0]->type == type &&
                        value->type == Scalar::Int && sizeOf(type) < sizeOf(Scalar::Int);
  return promoted ? value->operands[0] : value;
}

/// `target = condition ? taken : left`, where the condition compares the two arms.
std::optional<Stmt> asExtremum(Stmt assignment, const Expr& condition, Expr taken, Expr left) {
  const Expr target = assignment.target;
  if (condition->op < Op::Less || condition->op > Op::GreaterEqual) return std::nullopt;
  const Expr first = unpromoted(condition->operands[0], target->type);
  const Expr second = unpromoted(condition->operands[1], target->type);
  taken = unpromoted(taken, target->type);
  left = unpromoted(left, target->type);
  const bool straight = same(first, taken) && same(second, left);
  if (!straight && !(same(first, left) && same(second, taken))) return std::nullopt;
  const Expr term = same(taken, target) ? left : taken;
  if ((!same(taken, target) && !same(left, target)) || holds(term, target)) return std::nullopt;
  // A wider term would be cut short when it is stored, and the order of the terms would show.
  if (term->type != target->type) return std::nullopt;
  const bool less = condition->op == Op::Less || condition->op == Op::LessEqual;
  assignment.fold = less == straight ? Op::Min : Op::Max;
  assignment.value = folded(*assignment.fold, target, term);
  return assignment;
}

bool assignsElement(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Assign && stmt.target->op == Op::Element &&
         stmt.target->type != Scalar::Bool;
}

bool isCallOf(const Expr& expr, const char* function) {
  return expr->op == Op::Call && expr->name == builtinFor(function, expr->type);
}

/// `target = fmax(target, term)`: the term, or null.
Expr termOfCall(const Stmt& stmt) {
  if (!isCallOf(stmt.value, "fmax") && !isCallOf(stmt.value, "fmin")) return nullptr;
  const auto& operands = stmt.value->operands;
  const bool isFirst = same(operands[0], stmt.target);
  const Expr& term = operands[isFirst ? 1 : 0];
  return (isFirst || same(operands[1], stmt.target)) && !holds(term, stmt.target) ? term : nullptr;
}

/// Whether it is a NaN, or has no minus sign. Locals are followed so many steps.
bool isUnsignedReal(const Expr& value, const Block& code, int steps) {
  const auto& operands = value->operands;
  const auto isSo = [&](const Expr& one) { return isUnsignedReal(one, code, steps); };
  if (value->op == Op::Variable) {
    const auto sets = [&](const Stmt& stmt) { return stmt.target && same(stmt.target, value); };
    const auto spoils = [&](const Stmt& stmt) {
      return sets(stmt) && stmt.value && !isUnsignedReal(stmt.value, code, steps - 1);
    };
    return steps > 0 && hasStatement(code, sets) && !hasStatement(code, spoils);
  }
  if (value->op == Op::Literal) return !value->name.starts_with('-');
  if (isCallOf(value, "fabs") || (value->op == Op::Multiply && same(operands[0], operands[1])))
    return true;
  const bool keepsIt = value->op == Op::Add || value->op == Op::Multiply ||
                       value->op == Op::Divide || value->op == Op::Cast || isCallOf(value, "sqrt");
  return keepsIt && !isInteger(value->type) && std::ranges::all_of(operands, isSo);
}

Expr withPartial(const Stmt& stmt, const Expr& partial) {
  if (stmt.value->op != Op::Call) return folded(*stmt.fold, stmt.target, partial);
  Node call = *stmt.value;
  call.operands[same(call.operands[0], stmt.target) ? 1 : 0] = partial;
  return make(std::move(call));
}

Expr startOfPartial(const Stmt& stmt) {
  const Op fold = *stmt.fold;
  const Expr& total = stmt.target;
  // Only a NaN leaves both zeros to `fmax`. A build that knows of no NaN knows of one zero.
  if (stmt.value->op == Op::Call) {
    return select(literal("TUNECTL_REARRANGES", Scalar::Int), total,
                  literal(builtinFor("nan", total->type) + R"((""))", total->type));
  }
  if (fold != Op::Add && fold != Op::Multiply && fold != Op::BitXor) return total;
  return cast(total->type, integer(fold == Op::Multiply ? 1 : 0, Scalar::Int));
}

}  // namespace

bool keepsBitsInAnyOrder(const Stmt& stmt, const Block& code) {
  const Stmt& assignment = stmt.kind == Stmt::Kind::If ? stmt.body.at(0) : stmt;
  if (isInteger(assignment.target->type)) return true;
  Expr term = termOfCall(assignment);
  if (stmt.kind == Stmt::Kind::If || stmt.value->op == Op::Select) {
    // Only then does a NaN never win, and a tie change nothing.
    const bool isIf = stmt.kind == Stmt::Kind::If;
    const Op test = (isIf ? stmt.value : stmt.value->operands[0])->op;
    const bool keepsTarget = isIf || same(stmt.value->operands[2], stmt.target);
    if (keepsTarget && (test == Op::Less || test == Op::Greater))
      term = isIf ? assignment.value : stmt.value->operands[1];
  }
  return term && isUnsignedReal(term, code, kMostLocals);
}

std::optional<Stmt> asFold(const Stmt& stmt) {
  if (stmt.fold) return stmt;
  if (stmt.kind == Stmt::Kind::If && stmt.body.size() == 1 && stmt.otherwise.empty() &&
      assignsElement(stmt.body[0])) {
    Stmt update = stmt.body[0];
    update.wasBranch = true;
    return asExtremum(update, stmt.value, update.value, update.target);
  }
  if (!assignsElement(stmt)) return std::nullopt;
  const bool narrows = stmt.value->op == Op::Cast && stmt.value->operands[0]->type == Scalar::Int;
  if (const Expr& choice = narrows ? stmt.value->operands[0] : stmt.value;
      choice->op == Op::Select) {
    return asExtremum(stmt, choice->operands[0], choice->operands[1], choice->operands[2]);
  }
  Stmt result = stmt;
  if (termOfCall(stmt) && stmt.target->type <= Scalar::Double) {
    result.fold = isCallOf(stmt.value, "fmax") ? Op::Max : Op::Min;
    return result;
  }
  result.value = asChain(stmt.value, stmt.target, result.fold);
  return result.value && result.fold ? std::optional(result) : std::nullopt;
}

Partial partialOf(const Stmt& fold, const Block& code, const Expr& place) {
  Stmt update = redirected({fold}, fold.target, place)[0];
  const Expr total = withPartial(fold, place);
  const Expr term = isCallOf(fold.value, "fmax") ? termOfCall(fold) : nullptr;
  if (!term || !isUnsignedReal(term, code, kMostLocals))
    return {assign(place, startOfPartial(fold)), update, assign(fold.target, total)};
  // Among sizes no zeros tie, and -1 can stand for none. No NaN is compared, which would raise.
  const Expr none = number(-1, place->type);
  const Expr isNan = call("__builtin_isnan", Scalar::Int, {term});
  update.value = folded(Op::Max, place,
                        select(binary(Op::NotEqual, isNan, integer(0, Scalar::Int)), none, term));
  const Expr isEmpty = binary(Op::Less, place, number(0, place->type));
  return {assign(place, none), update, assign(fold.target, select(isEmpty, fold.target, total))};
}

}  // namespace tunectl::ir

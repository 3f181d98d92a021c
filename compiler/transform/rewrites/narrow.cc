// C computes on bytes and shorts as ints. Where interval arithmetic shows that every value fits in
// 16 bits, or in 8, the statement computes in those, and a vector holds more of them. A sum that is
// only stored in so few bits may wrap around.

#include <bit>

#include "compiler/transform/rewrites/intervals.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

/// What has the same value in that type on every target.
Interval keptBy(Scalar type) {
  return type == Scalar::Char ? Interval{0, INT8_MAX} : intervalOf(type);
}

[[noreturn]] void refuseWide() { refuse("not all its values are known to fit in 16 bits"); }

/// Puts in the weights of a filter.
void assumeEntries(Statement& statement, Scop& scop) {
  statement.code = rewrite(statement.code, [&](const Expr& node) {
    if (node->op != Op::Element) return node;
    const Array& table = scop.array(node->name);
    if (table.likelyEntries.empty() || !isConstant(table.strides.back(), 1)) return node;
    Expr offset = integer(0);
    for (size_t i = 0; i < table.strides.size(); ++i)
      offset = plus(offset, times(node->operands[i], table.strides[i]));
    const int64_t place = ir::evaluate(offset, {}).value_or(-1);
    if (place < 0 || place >= std::ssize(table.likelyEntries)) return node;
    return integer(scop.assumedEntries[{table.name, place}] = table.likelyEntries[place],
                   node->type);
  });
}

class Narrower {
 public:
  Narrower(const Scop& scop, Scalar type) : scop_(scop), type_(type) {}

  Block narrowed(Block code) {
    for (Stmt& stmt : code) {
      if (stmt.fold || (!stmt.target && stmt.kind != Stmt::Kind::If)) refuseWide();
      stmt.target ? assign(stmt) : branch(stmt);
    }
    return code;
  }

 private:
  struct Value {
    Expr expr;
    Interval range;
  };

  Scalar typeFor(Scalar type) const {
    if (!isInteger(type) || type == Scalar::Index) refuseWide();
    return sizeOf(type) > 2 ? type_ : type;
  }

  void assign(Stmt& stmt) {
    const Scalar type = typeFor(stmt.target->type);
    const bool mayWrap = isUnsigned(type_) && sizeOf(type) <= sizeOf(type_) &&
                         type != Scalar::Bool &&
                         (stmt.target->op == Op::Element || sizeOf(stmt.target->type) > 2);
    const Value given = !stmt.value ? Value{nullptr, {0, 0}}
                        : mayWrap   ? lowBits(stmt.value)
                                    : number(stmt.value);
    // A value that was cut to the target's type need not be widened again.
    const bool wasCut =
        given.expr && given.expr->op == Op::Cast && given.expr->operands[0]->type == type;
    if (given.expr) stmt.value = wasCut ? given.expr->operands[0] : cast(type, given.expr);
    if (stmt.target->op == Op::Element) return requireSmall(stmt.target);
    // A local may hide another of its name.
    const auto hidden = locals_.find(stmt.target->name);
    if (stmt.kind == Stmt::Kind::Declare && hidden != locals_.end()) refuseWide();
    locals_[stmt.target->name] = given.range;
    stmt.target = ir::variable(stmt.target->name, type);
  }

  void branch(Stmt& stmt) {
    const Expr test = std::exchange(stmt.value, condition(stmt.value));
    Narrower other = assuming(test, false);
    locals_ = assuming(test, true).locals_;
    stmt.body = narrowed(stmt.body);
    stmt.otherwise = other.narrowed(stmt.otherwise);
    std::erase_if(locals_, [&](const auto& local) { return !other.locals_.contains(local.first); });
    for (auto& [name, range] : locals_) range = range.with(other.locals_.at(name));
  }

  /// For an arm, in which a local's test against a constant has that outcome.
  Narrower assuming(const Expr& test, bool holds) const {
    Narrower arm = *this;
    if (!isComparison(test->op) || !isClosed(test->operands[1])) return arm;
    const Expr& tested = test->operands[0];
    const auto local = arm.locals_.find(tested->name);
    if (tested->op != Op::Variable || local == arm.locals_.end()) return arm;
    const auto [limit, other] = arm.number(test->operands[1]).range;
    if (limit == other) local->second = where(local->second, test->op, limit, holds);
    return arm;
  }

  void requireSmall(const Expr& element) const {
    const auto isData = [](const Expr& node) { return node->type != Scalar::Index; };
    const auto hasData = [&](const Expr& subscript) { return anyOf(subscript, isData); };
    if (sizeOf(element->type) > 2 || std::ranges::any_of(element->operands, hasData)) refuseWide();
  }

  Expr condition(const Expr& expr) {
    if (expr->type == Scalar::Index) return expr;
    if (!isTruthValue(expr->op)) return number(expr).expr;
    if (!isComparison(expr->op))
      return mapOperands(expr, [&](const Expr& one) { return condition(one); });
    const Expr& left = expr->operands[0];
    const Expr& right = expr->operands[1];
    if (!isWideSymbol(left) && !isWideSymbol(right))
      return binary(expr->op, number(left).expr, number(right).expr);
    const Value data = number(isWideSymbol(left) ? right : left);
    return isWideSymbol(left) ? binary(expr->op, clampedAround(data.range, left), data.expr)
                              : binary(expr->op, data.expr, clampedAround(data.range, right));
  }

  bool isWideSymbol(const Expr& expr) const {
    return expr->op == Op::Variable && expr->type == Scalar::Int && scop_.isSymbol(expr->name);
  }

  /// A threshold compares with all of a range as it did, once it lies just outside at most.
  Expr clampedAround(const Interval& range, const Expr& threshold) const {
    if (!intervalOf(type_).holds({range.low - 1, range.high + 1})) refuseWide();
    const Expr value = cast(Scalar::Index, threshold);
    return cast(type_, minOf(maxOf(value, integer(range.low - 1)), integer(range.high + 1)));
  }

  /// In the narrow type, with a range that no type holds if it has lost its higher bits.
  Value lowBits(const Expr& expr) {
    try {
      return number(expr);
    } catch (const Misfit&) {
      return {wrapped(expr), {INT64_MIN, INT64_MAX}};
    }
  }

  Expr wrapped(const Expr& expr) {
    const auto& operands = expr->operands;
    if (expr->op == Op::Variable && locals_.contains(expr->name) && typeFor(expr->type) == type_)
      return ir::variable(expr->name, type_);
    if (expr->op == Op::Cast && expr->type != Scalar::Bool &&
        sizeOf(typeFor(expr->type)) >= sizeOf(type_))
      return lowBits(operands[0]).expr;
    if (expr->op == Op::Select)
      return ir::select(condition(operands[0]), lowBits(operands[1]).expr,
                        lowBits(operands[2]).expr);
    if (expr->op != Op::Add && expr->op != Op::Subtract) refuseWide();
    typeFor(expr->type);
    return binary(expr->op, lowBits(operands[0]).expr, lowBits(operands[1]).expr);
  }

  /// In the narrow type.
  Value number(const Expr& expr) {
    typeFor(expr->type);
    const Value value = computed(expr);
    if (!intervalOf(type_).holds(value.range) || !intervalOf(expr->type).holds(value.range))
      refuseWide();
    return {cast(type_, value.expr), value.range};
  }

  Value computed(const Expr& expr) {
    // Those would be ints, were they left as they are.
    if (isTruthValue(expr->op))
      return {ir::select(condition(expr), integer(1, type_), integer(0, type_)), {0, 1}};
    if (expr->op == Op::Cast && expr->type == Scalar::Bool)
      return {cast(Scalar::Bool, condition(expr->operands[0])), {0, 1}};
    if (expr->op == Op::Integer) return {integer(expr->value, type_), {expr->value, expr->value}};
    if (expr->op == Op::Variable && locals_.contains(expr->name))
      return {ir::variable(expr->name, typeFor(expr->type)), locals_.at(expr->name)};
    if (expr->op == Op::Variable || expr->op == Op::Element) {
      requireSmall(expr);
      return {expr, intervalOf(expr->type)};
    }
    if (expr->op == Op::Select) {
      const Expr test = condition(expr->operands[0]);
      const Value taken = assuming(expr->operands[0], true).number(expr->operands[1]);
      const Value left = assuming(expr->operands[0], false).number(expr->operands[2]);
      return {ir::select(test, taken.expr, left.expr), taken.range.with(left.range)};
    }
    if (expr->operands.empty()) refuseWide();
    const auto [first, range] = number(expr->operands[0]);
    if (expr->op == Op::Cast) {
      if (keptBy(expr->type).holds(range)) return {first, range};
      return {cast(typeFor(expr->type), first), intervalOf(expr->type)};
    }
    if (expr->op == Op::Negate) return {unary(Op::Negate, first), {-range.high, -range.low}};
    if (expr->op == Op::Call && expr->name == "__builtin_abs") {
      const Expr opposite = unary(Op::Negate, first);
      return {range.low >= 0 ? first : ir::select(lessThan(first, opposite), opposite, first),
              {0, std::max(-range.low, range.high)}};
    }
    if (expr->op == Op::Call || expr->operands.size() != 2) refuseWide();
    // Vectors do not multiply bytes.
    if (sizeOf(type_) == 1 && expr->op >= Op::Multiply && expr->op <= Op::Remainder) refuseWide();
    const Value second = number(expr->operands[1]);
    std::optional<Interval> result = combined(expr->op, range, second.range);
    if (!result) refuseWide();
    if (!intervalOf(type_).holds(*result) && (expr->op == Op::Add || expr->op == Op::Subtract))
      result = intervalOfPolynomial(expr, [&](const Expr& one) { return number(one).range; });
    // A signed quotient would be corrected for a sign that it cannot have.
    const auto divisor = static_cast<uint64_t>(second.range.low);
    if (expr->op == Op::Divide && range.low >= 0 && second.expr->op == Op::Integer &&
        std::has_single_bit(divisor))
      return {binary(Op::ShiftRight, first, integer(std::countr_zero(divisor), type_)), *result};
    return {binary(expr->op, first, second.expr), *result};
  }

  const Scop& scop_;
  Scalar type_;
  std::map<std::string, Interval> locals_;
};

void apply(const Narrow& step, Plan& plan) {
  Scop scop = *plan.scop;
  Statement& statement = scop.statements[findStatement(plan, step.statement)];
  if (widestValue(statement) <= 2) refuse("{} is narrow already", statement.name);
  assumeEntries(statement, scop);
  for (const Scalar type : {Scalar::UnsignedChar, Scalar::Short, Scalar::UnsignedShort}) {
    try {
      statement.code = Narrower(scop, type).narrowed(statement.code);
      break;
    } catch (const Misfit&) {
      if (type == Scalar::UnsignedShort) throw;
    }
  }
  statement.accesses = accessesOf(statement);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Narrow> Narrow::kDefinition(Phase::Rewrite, "narrow(S0)", apply,
                                             operand(&Narrow::statement));

}  // namespace tunectl::transform

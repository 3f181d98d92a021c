#include "compiler/model/value_ranges.h"

#include <cmath>
#include <cstdlib>

#include "compiler/ir/complex.h"
#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

using Kind = Stmt::Kind;

/// Each branch may double a bound's text.
Expr ifSmall(const Expr& bound) {
  constexpr int kMostNodes = 80;
  int nodes = 0;
  return anyOf(bound, [&](const Expr&) { return ++nodes > kMostNodes; }) ? nullptr : bound;
}

/// Where both are known.
Expr ofBoth(Op op, const Expr& a, const Expr& b) {
  if (!a || !b) return nullptr;
  const bool isChoice = op == Op::Min || op == Op::Max;
  return isChoice && same(a, b) ? a : ifSmall(binary(op, a, b));
}

Expr ofEither(Op op, const Expr& a, const Expr& b) {
  const Expr both = ofBoth(op, a, b);
  return both ? both : a ? a : b;
}

Range joined(const Range& a, const Range& b) {
  return {ofBoth(Op::Min, a.low, b.low), ofBoth(Op::Max, a.high, b.high)};
}

Range met(const Range& a, const Range& b) {
  return {ofEither(Op::Max, a.low, b.low), ofEither(Op::Min, a.high, b.high)};
}

/// Arithmetic in these does not wrap around.
bool isExact(Scalar type) {
  return type == Scalar::Index || (isInteger(type) && !isUnsigned(type) && sizeOf(type) >= 4);
}

bool isReal(Scalar type) { return type == Scalar::Float || type == Scalar::Double; }

bool isCallOf(const Expr& node, const std::string& function) {
  return node->op == Op::Call && node->name == ir::builtinFor(function, node->type);
}

/// The greatest integer below the number, or up to it.
Expr integerBelow(const Expr& number, bool isStrict) {
  const Expr whole = cast(Scalar::Index, number);
  if (!isReal(number->type)) return plus(whole, isStrict ? -1 : 0);
  const Expr isOver =
      binary(isStrict ? Op::LessEqual : Op::Less, number, cast(number->type, whole));
  return minus(whole, cast(Scalar::Index, isOver));
}

/// What holds at one place in the code.
class Facts {
 public:
  explicit Facts(const Scop& scop) : scop_(&scop) {}

  Range of(const Expr& value) const {
    if (isFixed(value)) return {integerBelow(value, false), integerBelow(value, false)};
    const auto found = known_.find(value);
    return found == known_.end() ? derived(value) : met(found->second, derived(value));
  }

  Facts given(const Expr& test, bool holds) const {
    const auto& operands = test->operands;
    if (test->op == Op::Not) return given(operands[0], !holds);
    if (test->op == (holds ? Op::And : Op::Or))
      return given(operands[0], holds).given(operands[1], holds);
    if (test->op < Op::Less || test->op > Op::GreaterEqual) return *this;
    const bool isLeftLess = (test->op == Op::Less || test->op == Op::LessEqual) == holds;
    const bool isStrict = (test->op == Op::Less || test->op == Op::Greater) == holds;
    const Expr& less = operands[isLeftLess ? 0 : 1];
    const Expr& greater = operands[isLeftLess ? 1 : 0];
    Facts next = *this;
    if (isFixed(greater)) next.narrow(less, {nullptr, integerBelow(greater, isStrict)});
    if (isFixed(less))
      next.narrow(
          greater,
          {plus(integerBelow(less, false), isStrict && !isReal(less->type) ? 1 : 0), nullptr});
    return next;
  }

  void assign(const Expr& target, const Expr& value) {
    const Range range = value ? of(value) : Range();
    std::erase_if(known_, [&](const auto& fact) {
      return anyOf(fact.first, [&](const Expr& node) { return node->name == target->name; });
    });
    if (target->op == Op::Variable) known_[target] = range;
  }

  void join(const Facts& other) {
    std::erase_if(known_, [&](const auto& fact) { return !other.known_.contains(fact.first); });
    for (auto& [value, range] : known_) range = joined(range, other.known_.at(value));
  }

 private:
  /// Whether it can be computed beforehand: to the same bits, with no trap, and within a long.
  bool isFixed(const Expr& value) const {
    constexpr double kLargestLiteral = 0x1p31;
    return !anyOf(value, [&](const Expr& node) {
      if (!isExact(node->type) && !isReal(node->type)) return true;
      switch (node->op) {
        case Op::Integer: return std::abs(static_cast<double>(node->value)) > kLargestLiteral;
        case Op::Literal:
          return node->name.find_first_not_of("-+.0123456789ef") != std::string::npos ||
                 std::abs(std::strtod(node->name.c_str(), nullptr)) > kLargestLiteral;
        case Op::Variable:
          return !scop_->isSymbol(node->name) ||
                 (node->type != Scalar::Index && node->type != Scalar::Int);
        case Op::Cast:
        case Op::Negate:
        case Op::Add:
        case Op::Subtract: return false;
        case Op::Multiply: return node->type != Scalar::Int;
        default: return true;
      }
    });
  }

  void narrow(const Expr& value, const Range& range) {
    if (!isExact(value->type) && !isReal(value->type)) return;
    known_[value] = met(known_[value], range);
    const bool isOffset = (value->op == Op::Add || value->op == Op::Subtract) &&
                          isExact(value->type) && isFixed(value->operands[1]);
    if (!isOffset) return;
    const Op undo = value->op == Op::Add ? Op::Subtract : Op::Add;
    const Expr offset = cast(Scalar::Index, value->operands[1]);
    narrow(value->operands[0], {ofBoth(undo, range.low, offset), ofBoth(undo, range.high, offset)});
  }

  Range derived(const Expr& value) const {
    const auto& operands = value->operands;
    if (!isExact(value->type) && !isReal(value->type)) return {};
    if (value->op == Op::Within || isCallOf(value, "floor")) return of(operands[0]);
    if (value->op == Op::Cast) return converted(value->type, operands[0]);
    if (value->op == Op::Select)
      return joined(given(operands[0], true).of(operands[1]),
                    given(operands[0], false).of(operands[2]));
    if (isCallOf(value, "fmin") || isCallOf(value, "fmax")) return clamped(value);
    return isExact(value->type) && operands.size() == 2 ? combined(value) : Range();
  }

  Range converted(Scalar type, const Expr& given) const {
    if (isReal(type))
      return isReal(given->type) && sizeOf(type) >= sizeOf(given->type) ? of(given) : Range();
    if (isExact(given->type)) return sizeOf(type) >= sizeOf(given->type) ? of(given) : Range();
    // A cast rounds a negative number up.
    const Range floors = isReal(given->type) ? of(given) : Range();
    return {floors.low, ofBoth(Op::Max, floors.high, integer(0))};
  }

  /// Only a fixed operand limits the result, since another may be a NaN.
  Range clamped(const Expr& call) const {
    const auto& operands = call->operands;
    const Range all = joined(of(operands[0]), of(operands[1]));
    const Expr& limit = operands[isFixed(operands[0]) ? 0 : 1];
    if (!isFixed(limit)) return all;
    return isCallOf(call, "fmin") ? Range{all.low, of(limit).high} : Range{of(limit).low, all.high};
  }

  Range combined(const Expr& value) const {
    const Op op = value->op;
    const Range a = of(value->operands[0]);
    const Range b = of(value->operands[1]);
    const Expr& right = value->operands[1];
    const bool isNatural = right->op == Op::Integer && right->value >= 0;
    if (op == Op::Add) return {ofBoth(op, a.low, b.low), ofBoth(op, a.high, b.high)};
    if (op == Op::Subtract) return {ofBoth(op, a.low, b.high), ofBoth(op, a.high, b.low)};
    if (op == Op::BitAnd && isNatural) return {integer(0), b.high};
    if (op != Op::Multiply) return {};
    if (isNatural) return {ofBoth(op, a.low, b.low), ofBoth(op, a.high, b.low)};
    const Expr& left = value->operands[0];
    if (left->op != Op::Integer || left->value < 0) return {};
    return {ofBoth(op, a.low, b.low), ofBoth(op, a.low, b.high)};
  }

  const Scop* scop_;
  std::map<Expr, Range, ir::ExprLess> known_;
};

struct RangeFinder {
  const Expr& element;
  const Expr& value;
  std::optional<Range> found;

  void walk(const Block& code, Facts& facts) {
    for (const Stmt& stmt : code) {
      if (stmt.kind == Kind::While) forgetAssigned(stmt, facts);
      if (stmt.value) look(stmt.value, facts);
      if (stmt.target) {
        look(stmt.target, facts);
        facts.assign(stmt.target, stmt.value);
      } else if (stmt.kind == Kind::While) {
        Facts inBody = facts.given(stmt.value, true);
        Facts inAdvance = facts;
        walk(stmt.body, inBody);
        walk(stmt.otherwise, inAdvance);
      } else if (stmt.kind == Kind::If) {
        Facts other = facts.given(stmt.value, false);
        facts = facts.given(stmt.value, true);
        walk(stmt.body, facts);
        walk(stmt.otherwise, other);
        facts.join(other);
      }
    }
    // One that it declares may have hidden another.
    for (const Stmt& stmt : code) {
      if (stmt.kind == Kind::Declare) facts.assign(stmt.target, nullptr);
    }
  }

  void look(const Expr& expr, const Facts& facts) {
    if (same(expr, element)) found = found ? joined(*found, facts.of(value)) : facts.of(value);
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      if (!hasPart(expr->operands[i], element)) continue;
      const bool isArm = branches(expr) && i > 0;
      look(expr->operands[i], isArm ? facts.given(expr->operands[0], isTrueArm(expr, i)) : facts);
    }
  }

  static void forgetAssigned(const Stmt& loop, Facts& facts) {
    ir::visitStatements({loop}, [&](const Stmt& stmt) {
      if (stmt.target) facts.assign(stmt.target, nullptr);
    });
  }
};

}  // namespace

Range rangeAt(const Scop& scop, const Block& code, const Expr& element, const Expr& value) {
  RangeFinder finder{element, value};
  Facts facts(scop);
  finder.walk(code, facts);
  return finder.found.value_or(Range());
}

}  // namespace tunectl::model

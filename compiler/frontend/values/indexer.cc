#include "compiler/frontend/values/indexer.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <bit>

#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/values/arithmetic.h"
#include "compiler/frontend/values/flat_loops.h"
#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {
namespace {

/// A larger factor belongs to a hash, which wraps around on purpose.
constexpr int64_t kLargestFactor = int64_t{1} << 24;

Expr opaque(const Expr& typed) { return ir::cast(Scalar::Index, typed); }

bool isNumber(const Expr& expr) { return expr->op == Op::Integer; }

bool isRingOperation(Op op) {
  return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Negate ||
         op == Op::Complement || op == Op::ShiftLeft;
}

/// Whether the operation has a number that takes ordinary sizes out of the range of an int.
bool isLarge(const Expr& expr) {
  const int64_t limit = expr->op == Op::ShiftLeft  ? 16
                        : expr->op == Op::Multiply ? 1 << 16
                                                   : 1 << 30;
  return isRingOperation(expr->op) && std::ranges::any_of(expr->operands, [&](const Expr& operand) {
           return isNumber(operand) && (operand->value >= limit || operand->value <= -limit);
         });
}

bool holdsEveryValue(Scalar to, Scalar from) {
  if (from == Scalar::Bool) return true;
  const bool fromUnsigned = ir::isUnsigned(from);
  if (ir::sizeOf(to) == ir::sizeOf(from)) {
    return from != Scalar::Char && to != Scalar::Char && fromUnsigned == ir::isUnsigned(to);
  }
  return ir::sizeOf(to) > ir::sizeOf(from) && (fromUnsigned || !ir::isUnsigned(to));
}

/// Sums of 64-bit unsigned values, which the guard keeps far from overflow.
bool cannotWrap(const Expr& typed) {
  if (isNumber(typed)) return typed->value >= 0 && typed->value < kLargestFactor;
  if (typed->op == Op::Variable) return true;
  if (typed->op == Op::Cast) {
    const Expr& inner = typed->operands[0];
    return inner->type == Scalar::Index || ir::isUnsigned(inner->type) ||
           (isNumber(inner) && cannotWrap(inner));
  }
  const bool scales = typed->op == Op::Multiply && std::ranges::any_of(typed->operands, isNumber);
  return (scales || typed->op == Op::Add) && std::ranges::all_of(typed->operands, cannotWrap);
}

int64_t wrapped(int64_t value, Scalar type) {
  const int spare = 64 - 8 * ir::sizeOf(type);
  const auto shifted = static_cast<uint64_t>(value) << spare;
  return ir::isUnsigned(type) ? static_cast<int64_t>(shifted >> spare)
                              : static_cast<int64_t>(shifted) >> spare;
}

bool sharesSymbol(const Expr& a, const Expr& b) {
  return a && ir::anyOf(a, [&](const Expr& node) {
           return node->op == Op::Variable && ir::mentions(b, node->name);
         });
}

/// Between flat subscripts that differ along the iterator which is tested, as in
/// `y == 0 ? k : k - width`, the choice is one of rows. Null for any other.
Expr choiceOfRows(const Expr& condition, const Expr& a, const Expr& b) {
  const Polynomial gap(minus(a, b));
  Expr found;
  ir::visit(condition, [&](const Expr& node) {
    if (!isIterator(node)) return;
    for (const Expr& arm : {a, b}) {
      const Polynomial stride = Polynomial(arm).dividedBy(Polynomial(node)).first;
      if (found || stride.isZero() || !isInvariant(stride.toExpr())) continue;
      const auto rows = gap.over(stride);
      if (!rows || !isAffine(rows->toExpr())) continue;
      // What an arm assumes, as that an unsigned sum does not wrap, need hold only where it is
      // taken.
      const Expr chosen = ir::select(condition, assuming(rows->toExpr(), assumptionsOf(a)),
                                     assuming(integer(0), assumptionsOf(b)));
      found = plus(hasAssumption(b) ? Polynomial(b).toExpr() : b, times(chosen, stride.toExpr()));
    }
  });
  return readsMemory(b) ? nullptr : found;
}

}  // namespace

Expr Indexer::valueOf(const Expr& typed) {
  const Scalar type = typed->type;
  if (type == Scalar::Index) return typed;
  if (!ir::isInteger(type)) return opaque(typed);
  if (isTruthValue(typed->op)) return truthOf(typed);
  if (isRingOperation(typed->op)) {
    if (!ir::isUnsigned(type)) {
      return expectsOverflow_ ? narrowed(typed, residueOf(typed)) : arithmetic(typed, false);
    }
    return ir::sizeOf(type) == 8 && cannotWrap(typed) ? residueOf(typed)
                                                      : narrowed(typed, residueOf(typed));
  }
  switch (typed->op) {
    case Op::Integer: return narrowed(typed, integer(typed->value));
    case Op::Variable: return ir::variable(typed->name);
    case Op::Divide:
    case Op::Remainder:
    case Op::ShiftRight: return division(typed);
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor: return bitwise(typed);
    case Op::Select: return choice(typed);
    case Op::Call: {
      if (!typed->name.ends_with("abs")) return opaque(typed);
      const Expr value = valueOf(typed->operands[0]);
      return isAffine(value) ? maxOf(value, ir::unary(Op::Negate, value)) : opaque(typed);
    }
    case Op::Cast: {
      const Expr& inner = typed->operands[0];
      if (inner->type == Scalar::Index) return inner;
      if (type == Scalar::Bool) return truthOf(inner);
      if (!ir::isInteger(inner->type)) return opaque(typed);
      return holdsEveryValue(type, inner->type) ? valueOf(inner)
                                                : narrowed(typed, residueOf(typed));
    }
    default: return opaque(typed);
  }
}

Expr Indexer::residueOf(const Expr& typed) {
  const Scalar type = typed->type;
  if (type == Scalar::Index || type == Scalar::Bool || !ir::isInteger(type)) return valueOf(typed);
  if (isNumber(typed)) {
    return integer(type == Scalar::UnsignedInt ? wrapped(typed->value, Scalar::Int) : typed->value);
  }
  if (isRingOperation(typed->op)) return arithmetic(typed, true);
  if (typed->op != Op::Cast || !ir::isInteger(typed->operands[0]->type)) return valueOf(typed);
  const Expr& inner = typed->operands[0];
  return ir::sizeOf(inner->type) >= ir::sizeOf(type) ? residueOf(inner) : valueOf(inner);
}

Expr Indexer::offsetOf(const Expr& typed) {
  return ir::sizeOf(typed->type) == 8 ? residueOf(typed) : valueOf(typed);
}

Expr Indexer::arithmetic(const Expr& typed, bool modular) {
  const auto operand = [&](int i) {
    return modular ? residueOf(typed->operands[i]) : valueOf(typed->operands[i]);
  };
  const Expr left = operand(0);
  if (typed->op == Op::Negate) return ir::unary(Op::Negate, left);
  if (typed->op == Op::Complement) return minus(integer(-1), left);
  Expr right = typed->op == Op::ShiftLeft ? valueOf(typed->operands[1]) : operand(1);
  if (typed->op == Op::ShiftLeft) {
    if (!isInvariant(right)) return opaque(typed);
    symbols_.pin(isInvariant(left) ? integer(0) : right);
    const bool folds = isNumber(right) && right->value >= 0 && right->value < 62;
    right =
        folds ? integer(int64_t{1} << right->value) : ir::binary(Op::ShiftLeft, integer(1), right);
  }
  if (typed->op == Op::Add || typed->op == Op::Subtract) return ir::binary(typed->op, left, right);
  const auto isHuge = [](const Expr& factor) {
    return isNumber(factor) && (factor->value > kLargestFactor || factor->value < -kLargestFactor);
  };
  // An int that large overflows within 128 steps, which only -fwrapv makes sense of.
  const bool wraps = ir::isUnsigned(typed->type) || expectsOverflow_ ||
                     (typed->type == Scalar::Int && !isInvariant(typed));
  const bool hashes = wraps && (isHuge(left) || isHuge(right));
  return hashes ? opaque(typed) : times(left, right);
}

/// The value of `typed`, given its residue.
Expr Indexer::narrowed(const Expr& typed, const Expr& residue) const {
  const Scalar type = typed->type;
  if (isNumber(residue)) {
    const int64_t value = wrapped(residue->value, type);
    const bool isPortable = type != Scalar::Char || value >= 0;
    return isPortable && (value >= 0 || !ir::isUnsigned(type)) ? integer(value) : opaque(typed);
  }
  const Expr highest = integer(highestOf(type));
  if (isAffine(residue)) {
    if (ir::isUnsigned(type) && ir::sizeOf(type) < 4) {
      return ir::binary(Op::Modulo, residue, plus(highest, 1));
    }
    return ir::within(residue, integer(lowestOf(type)), highest);
  }
  if (readsMemory(residue) || ir::sizeOf(type) < 4) return opaque(typed);

  // As in i * n + j: each affine part, times its symbols, must fit into an equal share of the
  // range.
  std::map<Polynomial::Monomial, Polynomial, Polynomial::Order> parts;
  const Polynomial sum(residue);
  for (const auto& [monomial, coefficient] : sum.terms()) {
    Polynomial::Monomial scale;
    Polynomial::Monomial varying;
    for (const Expr& atom : monomial) (isInvariant(atom) ? scale : varying).push_back(atom);
    if (varying.size() > 1 || !std::ranges::all_of(varying, isAffine)) return opaque(typed);
    parts[scale] = parts[scale] + Polynomial(varying, coefficient);
  }
  std::vector<Expr> assumptions;
  const Expr share = integer(highest->value / std::max<int64_t>(1, std::ssize(parts)));
  for (const auto& [monomial, part] : parts) {
    const Expr scale = Polynomial(monomial, 1).toExpr();
    const Expr most = ir::binary(Op::Divide, share, maxOf(scale, integer(1)));
    const Expr least = ir::isUnsigned(type) ? integer(0) : ir::unary(Op::Negate, most);
    if (!monomial.empty()) assumptions.push_back(ir::within(scale, integer(0), integer(INT64_MAX)));
    assumptions.push_back(ir::within(part.toExpr(), least, ir::sizeOf(type) == 8 ? highest : most));
  }
  return assuming(residue, assumptions);
}

Expr Indexer::division(const Expr& typed) {
  const Expr left = valueOf(typed->operands[0]);
  const Expr right = valueOf(typed->operands[1]);
  if (typed->op != Op::ShiftRight && isInvariant(right) && !isNumber(right)) {
    if (const auto parts = divideFlatIndex(left, right, nest_, lessons_))
      return typed->op == Op::Divide ? parts->quotient : parts->remainder;
  }
  if (!isAffine(left) || !isInvariant(right)) return opaque(typed);
  if (isNumber(right)) {
    if (typed->op == Op::ShiftRight && right->value >= 0 && right->value < 62) {
      return ir::binary(Op::FloorDivide, left, integer(int64_t{1} << right->value));
    }
    const bool divides = typed->op != Op::ShiftRight && right->value > 0;
    return divides ? ir::binary(typed->op, left, right) : opaque(typed);
  }
  if (isInvariant(left)) return ir::binary(typed->op, left, right);
  if (typed->op == Op::Remainder) {
    if (Expr wrapping = periodic(left, right)) return wrapping;
  }
  if (symbols_.presentValue(right)) symbols_.pin(right);
  return opaque(typed);
}

/// A neighbour of an iterator that runs up to the period, such as (i + 1) % n; otherwise null.
Expr Indexer::periodic(const Expr& dividend, const Expr& period) const {
  const bool isNeighbour = ir::anyOf(dividend, [&](const Expr& node) {
    const Nest::Loop* loop = nest_.loopOf(node);
    return loop && (sharesSymbol(loop->condition, period) || sharesSymbol(loop->start, period));
  });
  const auto [periods, rest] = Polynomial(dividend).dividedBy(Polynomial(period));
  const auto added = periods.constant();
  const bool isScaled = std::ranges::any_of(rest.terms(), [](const auto& term) {
    return !term.first.empty() && std::abs(term.second) != 1;
  });
  if (!isNeighbour || isScaled || !added || *added < 0) return nullptr;

  std::vector<Expr> assumptions = assumptionsOf(dividend);
  llvm::append_range(assumptions, assumptionsOf(period));
  const Expr near = rest.toExpr();
  const Expr n = Polynomial(period).toExpr();
  const Expr last = minus(n, integer(1));
  const auto inRange = [&](const Expr& value) {
    return ir::within(Polynomial(value).toExpr(), integer(0), last);
  };
  // C's remainder of a negative dividend is that dividend.
  const Expr below = *added > 0 ? inRange(plus(near, n))
                                : ir::within(near, ir::unary(Op::Negate, last), integer(-1));
  const Expr notBelow = ir::select(lessThan(near, n), inRange(near), inRange(minus(near, n)));
  const Expr isBelow = lessThan(near, integer(0));
  if (!mayBeNegative(near)) return assuming(notBelow, assumptions);
  const bool onlyFalls = rest.terms().size() == 2 && rest.coefficientOf({}) < 0 &&
                         isIterator(rest.terms().begin()->first[0]);
  return assuming(ir::select(isBelow, below, onlyFalls ? inRange(near) : notBelow), assumptions);
}

Expr Indexer::bitwise(const Expr& typed) {
  const bool maskIsFirst = isNumber(residueOf(typed->operands[0]));
  const Expr& operand = typed->operands[maskIsFirst ? 1 : 0];
  const Expr mask = residueOf(typed->operands[maskIsFirst ? 0 : 1]);
  const Expr bits = residueOf(operand);
  if (!isAffine(bits)) return opaque(typed);
  if (!isNumber(mask)) {
    if (symbols_.presentValue(mask)) symbols_.pin(mask);
    return opaque(typed);
  }
  if (isNumber(bits)) {
    const int64_t a = bits->value;
    const int64_t b = mask->value;
    return narrowed(typed, integer(typed->op == Op::BitAnd  ? a & b
                                   : typed->op == Op::BitOr ? a | b
                                                            : a ^ b));
  }
  const int64_t low = mask->value < 0 ? ~mask->value : mask->value;
  if (low >= kLargestFactor || !std::has_single_bit(static_cast<uint64_t>(low) + 1)) {
    return opaque(typed);
  }
  const Expr lowBits = ir::binary(Op::Modulo, bits, integer(low + 1));
  if (typed->op == Op::BitAnd) return mask->value < 0 ? minus(valueOf(operand), lowBits) : lowBits;
  if (mask->value < 0) return opaque(typed);
  const Expr raised = plus(minus(valueOf(operand), lowBits), mask);
  return typed->op == Op::BitOr ? raised : minus(raised, lowBits);
}

Expr Indexer::choice(const Expr& typed) {
  const Expr condition = branchConditionOf(typed->operands[0]);
  if (!condition) return opaque(typed);
  const Expr a = valueOf(typed->operands[1]);
  const Expr b = valueOf(typed->operands[2]);
  if (isNumber(condition)) return ir::select(condition, a, b);
  if (!isAffine(a) || !isAffine(b)) {
    const Expr flat = choiceOfRows(condition, a, b);
    return flat ? flat : opaque(typed);
  }
  const bool isLess = condition->op == Op::Less || condition->op == Op::LessEqual;
  if (isLess || condition->op == Op::Greater || condition->op == Op::GreaterEqual) {
    const auto& sides = condition->operands;
    if (ir::same(sides[0], a) && ir::same(sides[1], b))
      return ir::binary(isLess ? Op::Min : Op::Max, a, b);
    if (ir::same(sides[0], b) && ir::same(sides[1], a))
      return ir::binary(isLess ? Op::Max : Op::Min, a, b);
  }
  return ir::select(condition, a, b);
}

Expr Indexer::truthOf(const Expr& typed) {
  const auto& operands = typed->operands;
  if (typed->type == Scalar::Index && isTruthValue(typed->op)) return typed;
  if (typed->op == Op::Cast && operands[0]->type == Scalar::Index) return truthOf(operands[0]);
  if (typed->op == Op::Not) return ir::unary(Op::Not, truthOf(operands[0]));
  if (typed->op == Op::And || typed->op == Op::Or) {
    return ir::binary(typed->op, truthOf(operands[0]), truthOf(operands[1]));
  }
  if (ir::isComparison(typed->op)) {
    if (!ir::isInteger(operands[0]->type)) return opaque(typed);
    const Expr left = valueOf(operands[0]);
    const Expr right = valueOf(operands[1]);
    // An Index cannot hold the upper half of a 64-bit unsigned type.
    const bool mayBeHuge = ir::isUnsigned(operands[0]->type) &&
                           ir::sizeOf(operands[0]->type) == 8 &&
                           (left->op == Op::Cast || right->op == Op::Cast);
    const bool hasHugeConstant = std::ranges::any_of(operands, [](const Expr& operand) {
      return ir::anyOf(operand, [](const Expr& e) { return isNumber(e) && e->value < 0; });
    });
    return mayBeHuge && hasHugeConstant ? opaque(typed) : ir::binary(typed->op, left, right);
  }
  if (!ir::isInteger(typed->type)) return opaque(ir::cast(Scalar::Bool, typed));
  const Expr value = valueOf(typed);
  return isTruthValue(value->op) ? value : ir::binary(Op::NotEqual, value, integer(0));
}

Expr Indexer::branchConditionOf(const Expr& typed) {
  if (readsMemory(typed)) return nullptr;
  // No macro tells a tuned file that it is built with -fwrapv, so large numbers count as a sign.
  const llvm::SaveAndRestore overflow(expectsOverflow_, signedWraps_ || ir::anyOf(typed, isLarge));
  const Expr truth = truthOf(typed);
  pinCoefficients(truth);
  const bool wraps = ir::anyOf(truth, [&](const Expr& node) {
    if (node->op != Op::Within || !ir::isConstant(node->operands[1], 0)) return false;
    const Expr& highest = node->operands[2];
    return isNumber(highest) && !isInvariant(node) && mayBeNegative(node->operands[0]);
  });
  return isAffine(truth) && !wraps ? truth : nullptr;
}

/// A guess, for which symbols are sizes.
bool Indexer::mayBeNegative(const Expr& index) const {
  return ir::anyOf(index, [&](const Expr& node) {
    const Nest::Loop* loop = nest_.loopOf(node);
    if (loop) return loop->step > 0 && mayBeNegative(loop->start);
    return node->op == Op::Subtract || node->op == Op::Negate ||
           (isNumber(node) && node->value < 0);
  });
}

void Indexer::pinCoefficients(const Expr& index) {
  ir::visit(index, [&](const Expr& node) {
    if (node->op != Op::Multiply || node->type != Scalar::Index || isAffine(node)) return;
    for (const Expr& factor : node->operands) {
      if (symbols_.presentValue(factor)) symbols_.pin(factor);
    }
  });
}

}  // namespace tunectl::frontend

#include "compiler/codegen/vectors/vectorize.h"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/codegen/vectors/rounding.h"
#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using ir::Scalar;

Scalar integerOfSize(int bytes, bool isUnsigned) {
  switch (bytes) {
    case 1: return isUnsigned ? Scalar::UnsignedChar : Scalar::SignedChar;
    case 2: return isUnsigned ? Scalar::UnsignedShort : Scalar::Short;
    case 4: return isUnsigned ? Scalar::UnsignedInt : Scalar::Int;
    default: return isUnsigned ? Scalar::UnsignedLong : Scalar::Long;
  }
}

Expr reinterpret(Scalar type, const Expr& vector) {
  return ir::make(
      {.op = Op::Reinterpret, .type = type, .lanes = vector->lanes, .operands = {vector}});
}

bool branches(const Expr& expr) {
  return expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
}

bool mayTrap(const Expr& expr) {
  const bool byCount = expr->op == Op::Divide || expr->op == Op::Remainder ||
                       expr->op == Op::ShiftLeft || expr->op == Op::ShiftRight;
  return byCount && ir::isInteger(expr->type) &&
         (expr->operands[1]->op != Op::Integer || expr->operands[1]->value <= 0);
}

using ExprSet = std::set<Expr, ir::ExprLess>;

void addCommon(const ExprSet& a, const ExprSet& b, ExprSet& certain) {
  std::ranges::set_intersection(a, b, std::inserter(certain, certain.end()), ir::ExprLess());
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

bool mayTrapUnderCondition(const Expr& expr) {
  return branches(expr) &&
         std::any_of(expr->operands.begin() + 1, expr->operands.end(),
                     [](const Expr& operand) { return ir::anyOf(operand, mayTrap); });
}

/// How to keep an operation from raising a floating-point exception, or setting errno, in lanes
/// that the source would not have run.
enum class Muffling : uint8_t { Needless, ByNan, ByZeros, BySkipping };

Muffling mufflingOf(const Expr& node) {
  if (node->operands.empty() || ir::isClosed(node)) return Muffling::Needless;
  const Scalar from = node->operands[0]->type;
  const bool isFloating = !ir::isInteger(node->type);
  if (node->op == Op::Call) {
    if (node->name.starts_with("__builtin_fabs")) return Muffling::Needless;
    return node->name.starts_with("__builtin_sqrt") ? Muffling::ByNan : Muffling::BySkipping;
  }
  if (node->op == Op::Cast && isFloating == ir::isInteger(from)) return Muffling::ByZeros;
  if (node->op >= Op::Less && node->op <= Op::GreaterEqual && !ir::isInteger(from))
    return Muffling::ByZeros;
  const bool computes = node->op == Op::Cast || node->op == Op::Fused ||
                        (node->op >= Op::Add && node->op <= Op::Divide);
  return isFloating && computes ? Muffling::ByNan : Muffling::Needless;
}

Lanes lanesOf(const Expr& expr, const std::string& lane, const Expr& first, int width) {
  Lanes lanes;
  for (int i = 0; i < width; ++i) {
    const Expr at = ir::binary(Op::Add, first, ir::integer(i));
    lanes.push_back(ir::simplify(ir::substitute(expr, {{lane, at}})));
  }
  return lanes;
}

/// Values that are the same in all lanes stay scalars until they meet a vector.
class Vectorizer {
 public:
  Vectorizer(const std::string& lane, Expr first, int width, Registers& registers)
      : lane_(lane), first_(std::move(first)), width_(width), registers_(registers) {}

  void emit(const ir::Stmt& stmt) {
    const Expr& target = stmt.target;
    const auto hasBranch = [](const Expr& node) { return branches(node) && !isUsualChoice(node); };
    certain_.clear();
    if (width_ > 1 && stmt.value && ir::anyOf(stmt.value, hasBranch)) certain_ = certainIn({stmt});
    if (target->op == Op::Variable) {
      const Expr given =
          stmt.value ? value(stmt.value) : ir::cast(target->type, ir::integer(0, Scalar::Int));
      locals_[target->name] = registers_.bind(given, target->name);
      return;
    }
    const Lanes lanes = lanesOf(target);
    const Expr given = value(stmt.value);
    if (lanes.size() > 1) {
      registers_.store(lanes, spread(given));
    } else {
      // Lanes share an element only where no dependence forbids it: where one lane runs at most.
      registers_.store(lanes, laneOf(given, width_ - 1));
    }
  }

 private:
  /// One way of a branch, which is computed in all lanes.
  struct Arm {
    Arm* around;
    Expr condition;
    bool isTaken;               ///< Where the condition holds.
    std::map<int, Expr> masks;  ///< By the size of a lane.
    std::set<Expr> quiet;       ///< By identity, the values that are NaN in the other lanes.
  };

  Lanes lanesOf(const Expr& expr) const {
    return codegen::lanesOf(expr, lane_, first_, ir::mentions(expr, lane_) ? width_ : 1);
  }

  Expr spread(const Expr& value) {
    if (value->lanes == width_) return value;
    return ir::make({.op = Op::Broadcast,
                     .type = value->type,
                     .lanes = width_,
                     .operands = {registers_.bind(value)}});
  }

  Expr laneOf(const Expr& value, int lane) {
    if (value->lanes == 1) return value;
    return ir::make({.op = Op::Lane, .type = value->type, .value = lane, .operands = {value}});
  }

  static Expr compose(Lanes lanes) {
    const int count = static_cast<int>(lanes.size());
    if (count == 1) return lanes[0];
    const Scalar type = lanes[0]->type == Scalar::Index ? Scalar::Long : lanes[0]->type;
    return ir::make(
        {.op = Op::Compose, .type = type, .lanes = count, .operands = std::move(lanes)});
  }

  Expr value(const Expr& expr) {
    if (expr->op == Op::Element) return registers_.load(lanesOf(expr));
    if (expr->type == Scalar::Index ||
        (expr->op == Op::Cast && expr->operands[0]->type == Scalar::Index)) {
      return compose(lanesOf(expr));
    }
    if (expr->op == Op::Variable && locals_.contains(expr->name)) return locals_.at(expr->name);
    if (arm_ && certain_.contains(expr)) {
      Arm* const inner = std::exchange(arm_, nullptr);
      const Expr result = value(expr);
      arm_ = inner;
      return result;
    }
    const bool narrows =
        width_ > 1 && branches(expr) && !isUsualChoice(expr) && (arm_ || varies(expr));
    const Expr node = narrows ? withArms(expr)
                              : ir::mapOperands(expr, [&](const Expr& one) { return value(one); });
    if (const Muffling how = arm_ ? mufflingOf(expr) : Muffling::Needless;
        how != Muffling::Needless)
      return muffled(node, how);
    const auto isScalar = [](const Expr& operand) { return operand->lanes == 1; };
    return std::ranges::all_of(node->operands, isScalar) ? node : widen(node);
  }

  bool varies(const Expr& expr) const {
    return ir::anyOf(expr, [&](const Expr& node) {
      const auto local = node->op == Op::Variable ? locals_.find(node->name) : locals_.end();
      return local == locals_.end() ? node->op == Op::Variable && node->name == lane_
                                    : local->second->lanes > 1;
    });
  }

  /// A branch with the values of its operands, each but the first within an arm of its own.
  Expr withArms(const Expr& branch) {
    ir::Node node = *branch;
    node.operands[0] = value(node.operands[0]);
    for (size_t i = 1; i < node.operands.size(); ++i) {
      Arm arm{arm_, node.operands[0], i == 1 && node.op != Op::Or};
      arm_ = &arm;
      node.operands[i] = value(node.operands[i]);
      arm_ = arm.around;
    }
    return ir::make(std::move(node));
  }

  /// All ones in the lanes that take the arm.
  Expr lanesIn(Arm& arm, int bytes) {
    Expr& bits = arm.masks[bytes];
    if (bits) return bits;
    bits = mask(arm.condition, bytes);
    if (!arm.isTaken) bits = ir::unary(Op::Complement, bits);
    if (arm.around) bits = ir::binary(Op::BitAnd, bits, lanesIn(*arm.around, bytes));
    return bits = registers_.bind(bits, "active");
  }

  Expr muffled(const Expr& node, Muffling how) {
    if (how == Muffling::BySkipping) return call(node, lanesIn(*arm_, ir::sizeOf(node->type)));
    ir::Node changed = *node;
    // The addend of a fused sum does not reach its product.
    const std::span inputs(changed.operands.data(),
                           node->op == Op::Fused ? 2 : changed.operands.size());
    const auto masked = [&](const Expr& input, Op op) {
      Expr bits = lanesIn(*arm_, ir::sizeOf(input->type));
      if (op == Op::BitOr) bits = ir::unary(Op::Complement, bits);
      return reinterpret(input->type, ir::binary(op, reinterpret(bits->type, spread(input)), bits));
    };
    if (how == Muffling::ByZeros) {
      for (Expr& input : inputs) {
        if (!ir::isClosed(input)) input = masked(input, Op::BitAnd);
      }
      return widen(ir::make(std::move(changed)));
    }
    // All ones are a quiet NaN, which passes through arithmetic and raises nothing.
    if (std::ranges::none_of(inputs,
                             [&](const Expr& input) { return arm_->quiet.contains(input); })) {
      Expr& input = *std::ranges::max_element(inputs, {}, &ir::Node::lanes);
      input = masked(input, Op::BitOr);
    }
    return *arm_->quiet.insert(widen(ir::make(std::move(changed)))).first;
  }

  /// A node of which some operand is a vector.
  Expr widen(const Expr& node) {
    const auto& operands = node->operands;
    switch (node->op) {
      case Op::Cast: return ir::cast(node->type, operands[0]);
      case Op::Reinterpret: return reinterpret(node->type, operands[0]);
      case Op::Call: return call(node);
      case Op::Select: return blend(operands[0], spread(operands[1]), spread(operands[2]));
      case Op::Not: return truthOf(ir::unary(Op::Complement, mask(operands[0], 4)));
      case Op::And:
      case Op::Or:
        return truthOf(ir::binary(node->op == Op::And ? Op::BitAnd : Op::BitOr,
                                  mask(operands[0], 4), mask(operands[1], 4)));
      default: break;
    }
    if (ir::isComparison(node->op)) {
      return truthOf(comparison(node->op, spread(operands[0]), spread(operands[1])));
    }
    // Lanes that a condition or an edge discards must not overflow a signed type.
    const bool wraps = ir::isInteger(node->type) && !ir::isUnsigned(node->type) &&
                       (node->op == Op::Negate || node->op == Op::ShiftLeft ||
                        (node->op >= Op::Add && node->op <= Op::Multiply));
    const Scalar type = wraps ? integerOfSize(ir::sizeOf(node->type), true) : node->type;
    ir::Node result{.op = node->op, .type = type, .lanes = width_, .value = node->value};
    for (const Expr& operand : operands) {
      const Expr wide = spread(ir::cast(node->type, operand));
      result.operands.push_back(wraps ? reinterpret(type, wide) : wide);
    }
    const Expr made = ir::make(std::move(result));
    return wraps ? reinterpret(node->type, made) : made;
  }

  /// Only in the `active` lanes, if those are given.
  Expr call(const Expr& node, const Expr& active = nullptr) {
    const Expr bound =
        ir::mapOperands(node, [&](const Expr& operand) { return registers_.bind(operand); });
    const Expr& first = bound->operands[0];
    if (node->name == "__builtin_sqrt" || node->name == "__builtin_sqrtf")
      return ir::make({Op::Call, node->type, width_, 0, node->name, {first}});
    if (node->name == "__builtin_fabs" || node->name == "__builtin_fabsf") {
      const int bytes = ir::sizeOf(node->type);
      const Expr allButSign =
          ir::integer(bytes == 4 ? INT32_MAX : INT64_MAX, integerOfSize(bytes, false));
      return reinterpret(node->type, ir::binary(Op::BitAnd, reinterpret(allButSign->type, first),
                                                spread(allButSign)));
    }
    Lanes calls;
    for (int lane = 0; lane < width_; ++lane) {
      const Expr one =
          ir::mapOperands(bound, [&](const Expr& operand) { return laneOf(operand, lane); });
      const Expr zero = ir::cast(one->type, ir::integer(0, Scalar::Int));
      calls.push_back(active ? ir::select(laneOf(active, lane), one, zero) : one);
    }
    return compose(calls);
  }

  static Expr comparison(Op op, const Expr& left, const Expr& right) {
    return reinterpret(integerOfSize(ir::sizeOf(left->type), false), ir::binary(op, left, right));
  }

  /// C's 0 or 1, from a mask of zeros and ones.
  Expr truthOf(const Expr& bits) {
    const Expr truth = ir::unary(Op::Negate, ir::cast(Scalar::Int, bits));
    masks_.emplace(truth, bits);
    return truth;
  }

  /// All ones in the lanes where the value is not zero.
  Expr mask(const Expr& value, int bytes) {
    const Scalar type = integerOfSize(bytes, false);
    if (const auto found = masks_.find(value); found != masks_.end())
      return ir::cast(type, found->second);
    const Expr wide = spread(value->type == Scalar::Index ? ir::cast(Scalar::Long, value) : value);
    const Expr zero = spread(ir::cast(wide->type, ir::integer(0, Scalar::Int)));
    return ir::cast(type, comparison(Op::NotEqual, wide, zero));
  }

  Expr blend(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse) {
    if (condition->lanes == 1) return ir::select(condition, whenTrue, whenFalse);
    const Expr bits = registers_.bind(mask(condition, ir::sizeOf(whenTrue->type)), "mask");
    const Expr taken = ir::binary(Op::BitAnd, bits, reinterpret(bits->type, whenTrue));
    const Expr left =
        ir::binary(Op::BitAnd, ir::unary(Op::Complement, bits), reinterpret(bits->type, whenFalse));
    return reinterpret(whenTrue->type, ir::binary(Op::BitOr, taken, left));
  }

  const std::string& lane_;
  Expr first_;
  int width_;
  Registers& registers_;
  std::map<std::string, Expr> locals_;
  std::map<Expr, Expr> masks_;  ///< By identity.
  ExprSet certain_;             ///< In the present statement.
  Arm* arm_ = nullptr;
};

}  // namespace

ExprSet certainIn(const ir::Block& code) {
  ExprSet certain;
  for (const ir::Stmt& stmt : code) {
    if (stmt.target) collectCertain(stmt.target, certain);
    if (stmt.value) collectCertain(stmt.value, certain);
    if (stmt.kind == ir::Stmt::Kind::If)
      addCommon(certainIn(stmt.body), certainIn(stmt.otherwise), certain);
  }
  return certain;
}

bool isStraight(const ir::Block& code) {
  if (!std::ranges::all_of(code, [](const ir::Stmt& stmt) {
        return stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::Declare;
      })) {
    return false;
  }
  const ExprSet certain = certainIn(code);
  bool straight = true;
  ir::visitExpressions(code, [&](const Expr& node) {
    const auto isData = [](const Expr& operand) { return operand->type != Scalar::Index; };
    if (node->type == Scalar::Index && std::ranges::any_of(node->operands, isData))
      straight = false;
    if (node->op == Op::Element && !certain.contains(node)) straight = false;
    if (mayTrapUnderCondition(node)) straight = false;
  });
  return straight;
}

bool hasVectorTypes(const ir::Block& code) {
  bool fits = true;
  ir::visitExpressions(code, [&](const Expr& node) {
    const bool exotic = node->type >= Scalar::LongDouble && node->type != Scalar::Index;
    if (exotic || node->type == Scalar::Bool) fits = false;
  });
  return fits;
}

bool foldsLanes(const ir::Stmt& stmt, const std::string& lane) {
  return stmt.fold && std::ranges::none_of(stmt.target->operands, [&](const Expr& index) {
           const ir::Linear linear = ir::linearize(index);
           return linear.coefficient(lane) != 0 && !linear.hides(lane);
         });
}

bool suitsLanes(const ir::Block& code, const std::string& lane) {
  return hasVectorTypes(code) &&
         std::ranges::none_of(code, [&](const ir::Stmt& stmt) { return foldsLanes(stmt, lane); });
}

bool isContiguous(const ir::Block& code, const std::string& lane, const Storage& storage) {
  bool contiguous = true;
  ir::visitExpressions(code, [&](const Expr& node) {
    if (node->op != Op::Element || !ir::mentions(node, lane)) return;
    if (directionOf(lanesOf(node, lane, ir::variable(lane), 2), storage) == 0) contiguous = false;
  });
  return contiguous;
}

void emitLanes(const ir::Block& code, const std::string& lane, const Expr& first, int width,
               Registers& registers) {
  Vectorizer vectorizer(lane, first, width, registers);
  for (const ir::Stmt& stmt : code) vectorizer.emit(stmt);
}

}  // namespace tunectl::codegen

#include "compiler/codegen/vectors/vectorize.h"

#include <algorithm>
#include <span>

#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/masks.h"
#include "compiler/codegen/vectors/paths.h"
#include "compiler/codegen/vectors/rounding.h"

namespace tunectl::codegen {
namespace {

using ir::integerOfSize;

/// In the steps that gcc keeps in vectors: integers narrow by halves, and the short ones meet
/// floating point as ints.
Expr converted(Scalar type, const Expr& vector) {
  const Scalar from = vector->type;
  if (isInteger(type) != isInteger(from) && std::min(sizeOf(type), sizeOf(from)) < 4)
    return converted(type, cast(Scalar::Int, vector));
  if (isInteger(type) && isInteger(from) && sizeOf(from) > 2 * sizeOf(type))
    return converted(type, cast(integerOfSize(sizeOf(from) / 2, true), vector));
  return cast(type, vector);
}

Expr reinterpret(Scalar type, const Expr& vector) {
  return ir::make({Op::Reinterpret, type, vector->lanes, 0, "", {vector}});
}

/// How to keep an operation from raising a floating-point exception, or setting errno, in lanes
/// that the source would not have run.
enum class Muffling : uint8_t { Needless, ByNan, ByZeros, BySkipping };

Muffling mufflingOf(const Expr& node) {
  if (node->operands.empty() || isClosed(node)) return Muffling::Needless;
  const Scalar from = node->operands[0]->type;
  const bool isFloating = !isInteger(node->type);
  if (node->op == Op::Call) {
    switch (kindOf(*node)) {
      case CallKind::OfBits:
      case CallKind::Part: return Muffling::Needless;
      case CallKind::Root:
      case CallKind::Rounding: return Muffling::ByNan;
      case CallKind::Extreme: return Muffling::ByZeros;
      default: return Muffling::BySkipping;
    }
  }
  if (node->op == Op::Cast && isFloating == isInteger(from)) return Muffling::ByZeros;
  if (node->op >= Op::Less && node->op <= Op::GreaterEqual && !isInteger(from))
    return Muffling::ByZeros;
  const bool computes = node->op == Op::Cast || node->op == Op::Fused ||
                        (node->op >= Op::Add && node->op <= Op::Divide);
  return isFloating && computes ? Muffling::ByNan : Muffling::Needless;
}

Lanes lanesOf(const Expr& expr, const std::string& lane, const Expr& first, int width) {
  return mapped(indices(width),
                [&](int i) { return simplify(substitute(expr, {{lane, plus(first, i)}})); });
}

/// Those of which all accesses lie at constant distances, and none is made in turn.
NameSet arraysAtFixedOffsets(const Block& paths, const std::string& lane) {
  std::map<std::string, Expr> first;
  NameSet arrays;
  const auto hidesLane = [&](const Expr& index) { return linearize(index).hides(lane); };
  visitStatements(paths, [&](const Stmt& stmt) {
    ir::visitExpressions({stmt}, [&](const Expr& node) {
      if (node->op != Op::Element) return;
      if (first.emplace(node->name, node).second) arrays.insert(node->name);
      if (stmt.kind == Stmt::Kind::Scope || anyOf(node, readsData) ||
          std::ranges::any_of(node->operands, hidesLane) ||
          !offsetBetween(first.at(node->name), node))
        arrays.erase(node->name);
    });
  });
  return arrays;
}

/// Values that are the same in all lanes stay scalars until they meet a vector.
class Vectorizer {
 public:
  Vectorizer(const std::string& lane, Expr first, int width, Registers& registers)
      : lane_(lane), first_(std::move(first)), width_(width), registers_(registers) {}

  void emit(const Stmt& stmt) {
    const auto hasBranch = [](const Expr& node) { return branches(node) && !isUsualChoice(node); };
    certain_.clear();
    if (width_ > 1 && stmt.value && anyOf(stmt.value, hasBranch)) certain_ = certainIn({stmt});
    assignInLanes(stmt);
  }

  /// For the result of `pathsOf`. Lanes that part set `apart`, having stored nothing.
  Block emitPaths(const Block& code, const Expr& apart) {
    Registers trial = registers_;
    Vectorizer rehearsal = continuedIn(trial);
    for (const Stmt& stmt : code) {
      if (stmt.target) rehearsal.emit(stmt);
    }
    registers_.transposeAs(trial);
    for (const Stmt& stmt : code) {
      if (stmt.kind == Stmt::Kind::If) return emitBranch(stmt, apart);
      stmt.target ? emit(stmt) : emitInTurn(stmt.body);
    }
    return registers_.finish();
  }

  /// For code that `suitsMasks`. All lanes go through every arm, and act only in their own.
  Block emitMasked(const Block& code) {
    hasMasks_ = true;
    certain_ = certainIn(code);
    std::erase_if(certain_, [](const Expr& node) {
      return node->op != Op::Element || anyOf(node, readsData);
    });
    emitInArm(code);
    return registers_.finish();
  }

  /// For straight code. The mask is made for values of that many bytes.
  Block emitFirst(const Block& code, const Expr& count, int bytes) {
    const Scalar type = integerOfSize(bytes, false);
    const Expr places =
        compose(mapped(indices(width_), [&](int lane) { return integer(lane, type); }));
    Arm first{nullptr, truthOf(comparison(Op::Less, places, spread(cast(type, count)))), true};
    first.holdsAll = true;
    arm_ = &first;
    hasMasks_ = true;
    visitExpressions(code, [&](const Expr& node) {
      if (node->op == Op::Element && !mentions(node, lane_)) certain_.insert(node);
    });
    emitInArm(code);
    arm_ = nullptr;
    return registers_.finish();
  }

 private:
  /// One way of a branch, which is computed in all lanes.
  struct Arm {
    Arm* around;
    Expr condition;
    bool isTaken;               ///< Where the condition holds.
    std::map<int, Expr> masks;  ///< By the size of a lane.
    std::set<Expr> quiet;       ///< By identity, the values that are NaN in the other lanes.
    bool holdsAll = false;      ///< No code comes before or after it.
  };

  Vectorizer continuedIn(Registers& registers) const {
    Vectorizer next(lane_, first_, width_, registers);
    next.locals_ = locals_;
    return next;
  }

  void assignInLanes(const Stmt& stmt) {
    const Expr& target = stmt.target;
    if (target->op == Op::Variable) {
      Expr given = stmt.value ? value(stmt.value) : ir::number(0, target->type);
      if (arm_ && !arm_->holdsAll && stmt.kind == Stmt::Kind::Assign)
        given = merged(lanesIn(*arm_, sizeOf(target->type)), spread(given),
                       spread(locals_.at(target->name)));
      locals_[target->name] = registers_.bind(given, target->name);
      return;
    }
    const Lanes lanes = lanesOf(target);
    const Expr given = value(stmt.value);
    if (arm_)
      return storeMasked(lanes, spread(given), lanesIn(*arm_, sizeOf(target->type)), registers_);
    // Where lanes share an element, none reads it.
    registers_.store(lanes, lanes.size() > 1 ? spread(given) : laneOf(given, width_ - 1));
  }

  void emitInArm(const Block& code) {
    for (const Stmt& stmt : code) {
      if (stmt.target) {
        assignInLanes(stmt);
        continue;
      }
      Arm taken{arm_, value(stmt.value), true};
      Arm left{arm_, taken.condition, false};
      for (const auto& [arm, body] : {std::pair(&taken, &stmt.body), {&left, &stmt.otherwise}}) {
        arm_ = arm;
        emitInArm(*body);
      }
      arm_ = taken.around;
    }
  }

  Block emitBranch(const Stmt& branch, const Expr& apart) {
    constexpr int kWidestTestBytes = 32;
    Expr test = value(branch.value);
    const Scalar compared = (masks_.contains(test) ? masks_.at(test) : test)->type;
    const int bytes = std::clamp(kWidestTestBytes / width_, 1, sizeOf(compared));
    if (test->lanes > 1) test = registers_.bind(mask(test, bytes), "taken");
    Block code = registers_.finish();
    const auto along = [&](const Block& arm) {
      Registers registers = registers_;
      return continuedIn(registers).emitPaths(arm, apart);
    };
    const auto inNoLane = [](const Expr& bits) { return unary(Op::Not, anyIn(bits)); };
    Block otherwise = along(branch.otherwise);
    if (test->lanes > 1) {
      otherwise = {ifThen(inNoLane(test), otherwise, {assign(apart, ir::number(1, apart->type))})};
      test = inNoLane(unary(Op::Complement, test));
    }
    code.push_back(ifThen(test, along(branch.body), std::move(otherwise)));
    return code;
  }

  void emitInTurn(const Block& code) {
    std::map<std::string, Expr> known = locals_;
    for (const Stmt& stmt : code) {
      if (stmt.kind == Stmt::Kind::Declare) known.erase(stmt.target->name);
    }
    for (const int lane : indices(width_)) {
      std::map<std::string, Expr> values = {{lane_, plus(first_, lane)}};
      for (const auto& [name, held] : known) values[name] = laneOf(held, lane);
      registers_.emitOpaque(ir::scope(mapExpressions(
          code, [&](const Expr& expr) { return simplify(substitute(expr, values)); })));
    }
  }

  /// The data in a subscript are computed in vectors too.
  Lanes lanesOf(const Expr& expr) {
    const Expr bound = withDataBound(expr);
    const auto isVector = [](const Expr& node) { return node->lanes > 1; };
    const bool differs = mentions(bound, lane_) || anyOf(bound, isVector);
    Lanes lanes = codegen::lanesOf(bound, lane_, first_, differs ? width_ : 1);
    for (int lane = 0; lane < std::ssize(lanes) && bound != expr; ++lane) {
      lanes[lane] = rewrite(lanes[lane], [&](const Expr& node) { return laneOf(node, lane); });
    }
    return lanes;
  }

  Expr withDataBound(const Expr& expr) {
    if (!anyOf(expr, readsData)) return expr;
    return mapOperands(expr, [&](const Expr& operand) {
      return operand->type == Scalar::Index ? withDataBound(operand)
                                            : registers_.bind(value(operand), "at");
    });
  }

  Expr spread(const Expr& value) {
    return value->lanes == width_ ? value : broadcast(registers_.bind(value), width_);
  }

  Expr value(const Expr& expr) {
    if (expr->op == Op::Element) {
      if (!hasMasks_ || !arm_ || certain_.contains(expr)) return registers_.load(lanesOf(expr));
      return loadMasked(lanesOf(expr), lanesIn(*arm_, sizeOf(expr->type)), registers_);
    }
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
    if (const Expr extreme = width_ > 1 && varies(expr) ? asExtreme(expr) : nullptr;
        extreme && (!arm_ || isInteger(expr->type))) {
      ir::Node wide = *mapOperands(
          extreme, [&](const Expr& one) { return registers_.bind(spread(value(one))); });
      wide.lanes = width_;
      return ir::make(std::move(wide));
    }
    const bool narrows =
        width_ > 1 && branches(expr) && !isUsualChoice(expr) && (arm_ || hasMasks_ || varies(expr));
    const Expr node =
        narrows ? withArms(expr) : mapOperands(expr, [&](const Expr& one) { return value(one); });
    if (const Muffling how = arm_ ? mufflingOf(expr) : Muffling::Needless;
        how != Muffling::Needless)
      return muffled(node, how);
    const auto isScalar = [](const Expr& operand) { return operand->lanes == 1; };
    return std::ranges::all_of(node->operands, isScalar) ? node : widen(node);
  }

  bool varies(const Expr& expr) const {
    return anyOf(expr, [&](const Expr& node) {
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
      Arm arm{arm_, node.operands[0], isTrueArm(branch, i)};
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
    if (!arm.isTaken) bits = unary(Op::Complement, bits);
    if (arm.around) bits = binary(Op::BitAnd, bits, lanesIn(*arm.around, bytes));
    return bits = registers_.bind(bits, "active");
  }

  Expr muffled(const Expr& node, Muffling how) {
    if (how == Muffling::BySkipping) return call(node, lanesIn(*arm_, sizeOf(node->type)));
    ir::Node changed = *node;
    // The addend of a fused sum does not reach its product.
    const std::span inputs(changed.operands.data(),
                           node->op == Op::Fused ? 2 : changed.operands.size());
    const auto masked = [&](const Expr& input, Op op) {
      Expr bits = lanesIn(*arm_, sizeOf(input->type));
      if (op == Op::BitOr) bits = unary(Op::Complement, bits);
      return reinterpret(input->type, binary(op, reinterpret(bits->type, spread(input)), bits));
    };
    if (how == Muffling::ByZeros) {
      for (Expr& input : inputs) {
        if (!isClosed(input)) input = masked(input, Op::BitAnd);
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
      case Op::Cast: return converted(node->type, operands[0]);
      case Op::Reinterpret: return reinterpret(node->type, operands[0]);
      case Op::Call: return call(node);
      case Op::Select: return blend(operands[0], spread(operands[1]), spread(operands[2]));
      case Op::Not: return truthOf(unary(Op::Complement, mask(operands[0], bytesOfMask(node))));
      case Op::And:
      case Op::Or:
        return truthOf(binary(node->op == Op::And ? Op::BitAnd : Op::BitOr,
                              mask(operands[0], bytesOfMask(node)),
                              mask(operands[1], bytesOfMask(node))));
      default: break;
    }
    if (isComparison(node->op)) {
      return truthOf(comparison(node->op, spread(operands[0]), spread(operands[1])));
    }
    // Lanes that a condition or an edge discards must not overflow a signed type.
    const bool wraps = isInteger(node->type) && !ir::isUnsigned(node->type) &&
                       (node->op == Op::Negate || node->op == Op::ShiftLeft ||
                        (node->op >= Op::Add && node->op <= Op::Multiply));
    const Scalar type = wraps ? integerOfSize(sizeOf(node->type), true) : node->type;
    ir::Node result{.op = node->op, .type = type, .lanes = width_, .value = node->value};
    for (const Expr& operand : operands) {
      const Expr wide = spread(cast(node->type, operand));
      result.operands.push_back(wraps ? reinterpret(type, wide) : wide);
    }
    const Expr made = ir::make(std::move(result));
    return wraps ? reinterpret(node->type, made) : made;
  }

  /// Only in the `active` lanes, if those are given.
  Expr call(const Expr& node, const Expr& active = nullptr) {
    if (kindOf(*node) == CallKind::OfBits) return withSign(node);
    ir::Node wide =
        *mapOperands(node, [&](const Expr& operand) { return registers_.bind(operand); });
    wide.lanes = width_;
    if (active) {
      wide.value = kMasked;
      wide.operands.push_back(active);
    }
    return registers_.bind(ir::make(std::move(wide)));
  }

  Expr withSign(const Expr& call) {
    const int bytes = sizeOf(call->type);
    const Scalar type = integerOfSize(bytes, true);
    const auto bitsOf = [&](int operand) {
      return reinterpret(type, registers_.bind(spread(call->operands[operand])));
    };
    const Expr size = bitsOf(0);
    if (isInteger(call->type)) {
      const Expr sign = reinterpret(type, comparison(Op::Less, reinterpret(call->type, size),
                                                     spread(integer(0, call->type))));
      return reinterpret(call->type, minus(binary(Op::BitXor, size, sign), sign));
    }
    const Expr allButSign = spread(integer(bytes == 4 ? INT32_MAX : INT64_MAX, type));
    Expr bits = binary(Op::BitAnd, size, allButSign);
    if (call->operands.size() > 1)
      bits =
          binary(Op::BitOr, bits, binary(Op::BitAnd, bitsOf(1), unary(Op::Complement, allButSign)));
    return reinterpret(call->type, bits);
  }

  static Expr comparison(Op op, const Expr& left, const Expr& right) {
    return reinterpret(integerOfSize(sizeOf(left->type), false), binary(op, left, right));
  }

  /// C's 0 or 1, from a mask of zeros and ones.
  Expr truthOf(const Expr& bits) {
    const Expr truth = unary(Op::Negate, cast(Scalar::Int, bits));
    masks_.emplace(truth, bits);
    return truth;
  }

  /// For a logical operator: that of an operand, which then needs no conversion.
  int bytesOfMask(const Expr& node) const {
    for (const Expr& operand : node->operands) {
      if (masks_.contains(operand)) return sizeOf(masks_.at(operand)->type);
    }
    return sizeOf(Scalar::Int);
  }

  /// All ones in the lanes where the value is not zero.
  Expr mask(const Expr& value, int bytes) {
    const Scalar type = integerOfSize(bytes, false);
    if (const auto found = masks_.find(value); found != masks_.end())
      return converted(type, found->second);
    const Expr wide = spread(value->type == Scalar::Index ? cast(Scalar::Long, value) : value);
    const Expr zero = spread(ir::number(0, wide->type));
    return converted(type, comparison(Op::NotEqual, wide, zero));
  }

  Expr blend(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse) {
    if (condition->lanes == 1) return ir::select(condition, whenTrue, whenFalse);
    return merged(registers_.bind(mask(condition, sizeOf(whenTrue->type)), "mask"), whenTrue,
                  whenFalse);
  }

  static Expr merged(const Expr& bits, const Expr& whenTrue, const Expr& whenFalse) {
    const Expr taken = binary(Op::BitAnd, bits, reinterpret(bits->type, whenTrue));
    const Expr left =
        binary(Op::BitAnd, unary(Op::Complement, bits), reinterpret(bits->type, whenFalse));
    return reinterpret(whenTrue->type, binary(Op::BitOr, taken, left));
  }

  const std::string& lane_;
  Expr first_;
  int width_;
  Registers& registers_;
  std::map<std::string, Expr> locals_;
  std::map<Expr, Expr> masks_;  ///< By identity.
  ExprSet certain_;             ///< In the present statement.
  Arm* arm_ = nullptr;
  bool hasMasks_ = false;  ///< Otherwise all that an arm reads is safe to load.
};

}  // namespace

bool foldsLanes(const Stmt& stmt, const std::string& lane) {
  return stmt.fold && !arraysSharedByLanes({stmt}, lane).empty();
}

bool suitsLanes(const Block& code, const std::string& lane) {
  const NameSet shared = arraysSharedByLanes(code, lane);
  const auto isShared = [&](const Expr& node) {
    return node->op == Op::Element && shared.contains(node->name);
  };
  return hasVectorTypes(code) && std::ranges::none_of(code, [&](const Stmt& stmt) {
           return (stmt.value && anyOf(stmt.value, isShared)) ||
                  (isShared(stmt.target) && mentions(stmt.target, lane));
         });
}

bool isContiguous(const Block& code, const std::string& lane, const Storage& storage) {
  return !anyOf(code, [&](const Expr& node) {
    return node->op == Op::Element && mentions(node, lane) &&
           directionOf(lanesOf(node, lane, ir::variable(lane), 2), storage) == 0;
  });
}

void emitLanes(const Block& code, const std::string& lane, const Expr& first, int width,
               Registers& registers) {
  Vectorizer vectorizer(lane, first, width, registers);
  for (const Stmt& stmt : code) vectorizer.emit(stmt);
}

std::optional<Block> inFirstLanes(const Block& code, const std::string& lane, int width,
                                  const Expr& count, const Storage& storage) {
  constexpr int kLeastBytes = 16;
  if (!storage.hasCheapMasks || width <= 2) return std::nullopt;
  int widest = 1;
  const bool isDear = anyOf(code, [&](const Expr& node) {
    if (node->op == Op::Call) return kindOf(*node) == CallKind::Library;
    if (node->op != Op::Element || !mentions(node, lane)) return false;
    const int bytes = sizeOf(node->type);
    widest = std::max(widest, bytes);
    return width * bytes < kLeastBytes || width * bytes > model::kWidestVectorBytes ||
           storage.spared.contains(node->name) ||
           directionOf(lanesOf(node, lane, ir::variable(lane), 2), storage) != 1;
  });
  if (isDear || !suitsMasks(code, lane)) return std::nullopt;
  Registers registers(storage, {});
  return Vectorizer(lane, ir::variable(lane), width, registers).emitFirst(code, count, widest);
}

Block inDivergentLanes(const Block& code, const Nest& lanes, const Storage& storage) {
  const auto oneByOne = [&](int first, int count) {
    return forLoop(ir::variable(lanes.counter), integer(first), integer(first + count - 1), code);
  };
  const std::optional<Block> paths = pathsOf(code, lanes.counter);
  const bool hasMasks = suitsMasks(code, lanes.counter);
  if (!paths && !hasMasks) return {oneByOne(0, lanes.count)};
  const auto whereApart = [&](int first) -> Block {
    if (!hasMasks) return {ir::textLine("TUNECTL_COMPACT"), oneByOne(first, lanes.width)};
    Registers registers(storage, {});
    return Vectorizer(lanes.counter, integer(first), lanes.width, registers).emitMasked(code);
  };
  const NameSet unaliased = arraysAtFixedOffsets(paths.value_or(Block()), lanes.counter);
  const Expr apart = ir::variable("apart#", Scalar::Int);
  Block all;
  for (int first = 0; first < lanes.count; first += lanes.width) {
    if (!paths) {
      all.push_back(ir::scope(whereApart(first)));
      continue;
    }
    Registers registers(storage, unaliased);
    Block one = {declare(apart, nullptr)};
    extend(
        one,
        Vectorizer(lanes.counter, integer(first), lanes.width, registers).emitPaths(*paths, apart));
    if (!paths->empty() && paths->back().kind == Stmt::Kind::If)
      one.push_back(ifThen(apart, whereApart(first)));
    all.push_back(ir::scope(std::move(one)));
  }
  return all;
}

}  // namespace tunectl::codegen

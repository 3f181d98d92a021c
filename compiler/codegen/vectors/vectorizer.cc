#include "compiler/codegen/vectors/vectorizer.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/vectors/bits.h"
#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/gathers.h"
#include "compiler/codegen/vectors/like_arms.h"
#include "compiler/codegen/vectors/masks.h"
#include "compiler/codegen/vectors/quotients.h"
#include "compiler/codegen/vectors/record_tests.h"
#include "compiler/codegen/vectors/rounding.h"
#include "compiler/codegen/vectors/selects.h"
#include "compiler/ir/complex.h"

namespace tunectl::codegen {

using ir::integerOfSize;

namespace {

bool isVector(const Expr& node) { return node->lanes > 1; }

/// Whether each lane is a constant.
bool isPattern(const Expr& vector) {
  return vector->op == Op::Compose && std::ranges::all_of(vector->operands, [](const Expr& lane) {
           return lane->op == Op::Integer;
         });
}

}  // namespace

Vectorizer Vectorizer::continuedIn(Registers& registers) const {
  Vectorizer next(lane_, first_, width_, registers);
  next.locals_ = locals_;
  next.masks_ = masks_;
  return next;
}

void Vectorizer::emit(std::span<const Stmt> code) {
  const auto hasBranch = [](const Expr& node) { return branches(node) && !isUsualChoice(node); };
  for (ahead_ = code; !ahead_.empty(); ahead_ = ahead_.subspan(1)) {
    const Stmt& stmt = ahead_.front();
    certain_.clear();
    if (width_ > 1 && stmt.value && anyOf(stmt.value, hasBranch)) certain_ = certainIn({stmt});
    if (isChange(stmt.value)) {
      const Expr now = spread(evaluate(stmt.value->operands[0]));
      const Expr before = spread(evaluate(stmt.value->operands[1]));
      registers_.storeChanged(lanesOf(stmt.target), now, before);
    } else {
      const Expr given = stmt.value ? evaluate(stmt.value) : ir::number(0, stmt.target->type);
      stmt.target->op == Op::Variable ? setLocal(stmt.target->name, given)
                                      : store(stmt.target, given);
    }
    std::erase_if(gathered_, [&](const auto& one) { return changes(stmt, one.first); });
  }
  gathered_.clear();
}

void Vectorizer::loadUnmaskedOnly(ExprSet elements) {
  hasMasks_ = true;
  certain_ = std::move(elements);
}

Expr Vectorizer::evaluate(const Expr& expr) {
  const Expr result = value(expr);
  inArms_.clear();
  return result;
}

void Vectorizer::store(const Expr& element, const Expr& given) {
  const Lanes lanes = lanesOf(element);
  inArms_.clear();
  if (arm) return storeMasked(lanes, spread(given), active(sizeOf(element->type)), registers_);
  // Where lanes share an element, none reads it.
  registers_.store(lanes, lanes.size() > 1 ? spread(given) : laneOf(given, width_ - 1));
}

void Vectorizer::setLocal(const std::string& name, const Expr& given) {
  const auto test = masks_.find(given);
  // The mask is kept at its own width, and the int is mostly never needed.
  if (test != masks_.end() && given->op != Op::Variable) {
    const Expr bits = registers_.bind(test->second, name);
    masks_.emplace(locals_[name] = registers_.bind(truthOf(bits), name), bits);
    return;
  }
  const Expr held = locals_[name] = registers_.bind(given, name);
  if (arm && arm->quiet.contains(given)) arm->quiet.insert(held);
}

void Vectorizer::updateLocal(const std::string& name, const Expr& given) {
  if (!arm || arm->holdsAll) return setLocal(name, given);
  const Expr before = locals_.at(name);
  setLocal(name, merged(active(sizeOf(before->type)), spread(given), spread(before)));
}

Expr Vectorizer::local(const std::string& name) const {
  return locals_.contains(name) ? locals_.at(name) : nullptr;
}

void Vectorizer::emitInTurn(const Block& code) {
  std::map<std::string, Expr> known = locals_;
  for (const Stmt& stmt : code) {
    if (stmt.kind == Stmt::Kind::Declare) known.erase(stmt.target->name);
  }
  const auto inLane = [&](const Expr& lane) {
    std::map<std::string, Expr> values = {{lane_, plus(first_, lane)}};
    for (const auto& [name, held] : known) {
      values[name] = lane->op == Op::Integer || held->lanes == 1
                         ? laneOf(held, static_cast<int>(lane->value))
                         : ir::call("TUNECTL_IN_LANE", held->type, {held, lane});
    }
    return ir::restated(code, values);
  };
  if (!arm) {
    Block turns =
        mapped(indices(width_), [&](int lane) { return ir::scope(inLane(integer(lane))); });
    Expr passes;
    for (const Expr& test : width_ >= 4 ? testsForRecord(code, lane_) : std::vector<Expr>()) {
      const Expr own = evaluate(test);
      const Expr bits = mask(own, passes ? sizeOf(passes->type) : bytesOfTest(own));
      passes = passes ? binary(Op::BitOr, passes, bits) : bits;
    }
    if (passes) turns = {ifThen(anyIn(registers_.bind(passes, "passes")), std::move(turns))};
    for (Stmt& turn : turns) registers_.emitOpaque(std::move(turn));
    return;
  }
  // A test of each lane would be a branch that nothing predicts.
  const Expr left = registers_.declareVariable(
      ir::call(kSetLanes, Scalar::UnsignedLong, {active(sizeOf(Scalar::Int))}), "lanes");
  const Expr lane = ir::variable("turn#");
  Block turn = {declare(lane, ir::call("__builtin_ctzl", Scalar::Index, {left}))};
  append(turn, inLane(lane));
  const Expr later = binary(Op::BitAnd, left, minus(left, integer(1, left->type)));
  registers_.emitOpaque(whileLoop(left, std::move(turn), {assign(left, later)}));
}

/// The data in a subscript are computed in vectors too.
Lanes Vectorizer::lanesOf(const Expr& expr) { return lanesOfBound(withDataBound(expr)); }

Lanes Vectorizer::lanesOfBound(const Expr& bound) const {
  const bool hasVectors = anyOf(bound, isVector);
  Lanes lanes = inEachLane(bound, lane_, first_, hasVectors || mentions(bound, lane_) ? width_ : 1);
  for (int lane = 0; lane < std::ssize(lanes) && hasVectors; ++lane) {
    lanes[lane] = rewrite(lanes[lane], [&](const Expr& node) { return laneOf(node, lane); });
  }
  return lanes;
}

Expr Vectorizer::withDataBound(const Expr& expr) {
  if (!anyOf(expr, readsData)) return expr;
  return mapOperands(expr, [&](const Expr& operand) {
    return operand->type == Scalar::Index ? withDataBound(operand)
                                          : registers_.bind(value(operand), "at");
  });
}

Expr Vectorizer::spread(const Expr& value) {
  return value->lanes == width_ ? value : broadcast(registers_.bind(value), width_);
}

/// Where data alone choose the element, idle lanes load what an active one does. A test of each
/// lane would be a branch that nothing predicts.
Expr Vectorizer::loadInArm(const Expr& element) {
  const Expr bound = withDataBound(element);
  const Expr mask = active(sizeOf(element->type));
  if (width_ < 4 || mentions(bound, lane_) || !anyOf(bound, isVector))
    return loadMasked(lanesOfBound(bound), mask, registers_);
  const Expr set = ir::call(kSetLanes, Scalar::UnsignedLong, {active(sizeOf(Scalar::Int))});
  const Expr orLast = binary(Op::BitOr, set, integer(int64_t{1} << (width_ - 1), set->type));
  const Expr leader = registers_.bind(ir::call("__builtin_ctzl", Scalar::Int, {orLast}), "leader");
  const Expr safe = rewrite(bound, [&](const Expr& data) {
    if (!isVector(data)) return data;
    const Expr followed = spread(ir::call("TUNECTL_IN_LANE", data->type, {data, leader}));
    return registers_.bind(merged(active(sizeOf(data->type)), data, followed), "at");
  });
  const Expr zero = spread(ir::number(0, element->type));
  const Expr loaded = merged(mask, compose(lanesOfBound(safe)), zero);
  return registers_.bindOpaque(
      ir::make({Op::Select, element->type, width_, 0, "", {anyIn(mask), loaded, zero}}));
}

Expr Vectorizer::load(const Expr& element) {
  if (hasMasks_ && arm && !certain_.contains(element)) return loadInArm(element);
  if (const auto found = gathered_.find(element); found != gathered_.end()) return found->second;
  const std::vector<Expr> run = width_ > 1 && anyOf(element, readsData) && varies(element)
                                    ? runAround(element, ahead_, width_, registers_.storage())
                                    : std::vector<Expr>();
  if (run.empty()) return registers_.load(lanesOf(element));
  const std::vector<Expr> vectors = gatherRun(lanesOf(run[0]), std::ssize(run), registers_);
  for (size_t i = 0; i < run.size(); ++i) gathered_[run[i]] = vectors[i];
  return gathered_.at(element);
}

/// An Index, or a conversion of one.
Expr Vectorizer::ofCounters(const Expr& expr) {
  const bool counts = width_ > 1 && expr->type != Scalar::Index && isInteger(expr->type) &&
                      expr->type != Scalar::Bool && movesWith(expr->operands[0], lane_) &&
                      !anyOf(expr, readsData);
  const Lanes lanes = lanesOf(expr);
  if (!counts) return compose(lanes);
  const int64_t step = linearize(expr->operands[0]).coefficient(lane_);
  const Expr offsets = compose(mapped(indices(width_), [&](int lane) {
    return cast(expr->type, integer(step * lane, Scalar::Long));
  }));
  return widen(ir::make({.op = Op::Add, .type = expr->type, .operands = {lanes[0], offsets}}));
}

/// The mask of a comparison that changes once along the lanes; null for any other Index. Beyond the
/// lanes it does not matter where, so the place fits a narrow type.
Expr Vectorizer::asRamp(const Expr& test) {
  if (width_ < 4 || !isComparison(test->op) || anyOf(test, readsData)) return nullptr;
  const Linear gap = linearize(minus(test->operands[0], test->operands[1]));
  const int64_t step = gap.coefficient(lane_);
  const int64_t beyond = std::abs(step) * width_;
  const Expr atFirst = simplify(substitute(gap.toExpr(), {{lane_, first_}}));
  if (step == 0 || gap.hides(lane_) || beyond > INT8_MAX || atFirst->op == Op::Integer)
    return nullptr;
  const Scalar type = integerOfSize(std::clamp(model::kWidestVectorBytes / width_, 1, 4), false);
  const Expr steps =
      compose(mapped(indices(width_), [&](int lane) { return integer(step * lane, type); }));
  const Expr place = minOf(maxOf(unary(Op::Negate, atFirst), integer(-beyond)), integer(beyond));
  return comparison(test->op, steps, spread(cast(type, place)));
}

Expr Vectorizer::value(const Expr& expr) {
  if (expr->op == Op::Element) return load(expr);
  if (isGuardedRead(expr)) {
    // A scalar's choices stay whole, so there it is still under them.
    const Lanes lanes = lanesOf(expr->operands[0]);
    if (arm) return loadMasked(lanes, active(sizeOf(expr->type)), registers_);
    return width_ == 1 ? lanes[0] : registers_.load(lanes);
  }
  if (expr->type == Scalar::Index) {
    // Apart, each test is mostly the same in all lanes, or a constant pattern.
    const bool joinsTests = (expr->op == Op::And || expr->op == Op::Or) && width_ > 1 &&
                            varies(expr) && !anyOf(expr, readsData) && !anyOf(expr, mayTrap);
    if (joinsTests) return computed(expr);
    const Expr bits = asRamp(expr);
    return bits ? truthOf(bits) : ofCounters(expr);
  }
  if (expr->op == Op::Cast && expr->operands[0]->type == Scalar::Index) return ofCounters(expr);
  if (expr->op == Op::Variable && locals_.contains(expr->name)) return locals_.at(expr->name);
  if (!arm) return computed(expr);
  if (certain_.contains(expr)) {
    const auto inner = std::exchange(arm, nullptr);
    const Expr result = computed(expr);
    arm = inner;
    return result;
  }
  if (const auto known = inArms_.find(expr); known != inArms_.end()) {
    for (const Arm* one = arm.get(); one != nullptr; one = one->around.get()) {
      if (one == known->second.first.get()) return known->second.second;
    }
  }
  const Expr result = computed(expr);
  inArms_[expr] = {arm, result};
  return result;
}

Expr Vectorizer::computed(const Expr& expr) {
  if (const Expr extreme = width_ > 1 && varies(expr) ? asExtreme(expr) : nullptr;
      extreme && (!arm || isInteger(expr->type))) {
    ir::Node wide =
        *mapOperands(extreme, [&](const Expr& one) { return registers_.bind(spread(value(one))); });
    wide.lanes = width_;
    return ir::make(std::move(wide));
  }
  if (expr->op == Op::Select && width_ > 1 && expr->operands[0]->type != Scalar::Index &&
      varies(expr->operands[0])) {
    const auto& operands = expr->operands;
    const Expr test = ir::variable(fmt::format("test#{}", locals_.size()), operands[0]->type);
    if (const Expr merged = withLikeArmsMerged(test, operands[1], operands[2], certain_)) {
      locals_[test->name] = test;  // Takes the name, before a choice within the test can.
      setLocal(test->name, value(operands[0]));
      return value(merged);
    }
  }
  const bool narrows = width_ > 1 && branches(expr) && !isUsualChoice(expr) &&
                       (arm || hasMasks_ || varies(expr) || anyOf(expr, isGuardedRead));
  const Expr node =
      narrows ? withArms(expr) : mapOperands(expr, [&](const Expr& one) { return value(one); });
  if (const Muffling how = arm ? mufflingOf(expr) : Muffling::Needless; how != Muffling::Needless)
    return muffled(node, how);
  const auto isScalar = [](const Expr& operand) { return operand->lanes == 1; };
  return std::ranges::all_of(node->operands, isScalar) ? node : widen(node);
}

bool Vectorizer::varies(const Expr& expr) const {
  return anyOf(expr, [&](const Expr& node) {
    const auto local = node->op == Op::Variable ? locals_.find(node->name) : locals_.end();
    return local == locals_.end() ? node->op == Op::Variable && node->name == lane_
                                  : local->second->lanes > 1;
  });
}

/// A branch with the values of its operands, each but the first within an arm of its own.
Expr Vectorizer::withArms(const Expr& branch) {
  ir::Node node = *branch;
  node.operands[0] = value(node.operands[0]);
  for (size_t i = 1; i < node.operands.size(); ++i) {
    arm = std::make_shared<Arm>(Arm{arm, node.operands[0], isTrueArm(branch, i)});
    node.operands[i] = value(node.operands[i]);
    arm = arm->around;
  }
  return ir::make(std::move(node));
}

Expr Vectorizer::lanesIn(Arm& one, int bytes) {
  Expr& bits = one.masks[bytes];
  if (bits) return bits;
  bits = mask(one.condition, bytes);
  if (!one.isTaken) bits = unary(Op::Complement, bits);
  if (one.around) bits = binary(Op::BitAnd, bits, lanesIn(*one.around, bytes));
  return bits = registers_.bind(bits, "active");
}

Expr Vectorizer::active(int bytes) {
  return arm ? lanesIn(*arm, bytes) : spread(integer(-1, integerOfSize(bytes, false)));
}

/// A node of which some operand is a vector.
Expr Vectorizer::widen(const Expr& node) {
  const auto& operands = node->operands;
  switch (node->op) {
    case Op::Cast:
      if (node->type != Scalar::Bool) return converted(node->type, operands[0]);
      return reinterpret(Scalar::Bool, unary(Op::Negate, mask(operands[0], 1)));
    case Op::Reinterpret: return reinterpret(node->type, operands[0]);
    case Op::Call: return call(node);
    case Op::Select:
      if (node->type == Scalar::Int && isConstant(operands[1], 1) && isConstant(operands[2], 0))
        return truthOf(mask(operands[0], bytesOfTest(operands[0])));
      return blend(operands[0], spread(operands[1]), spread(operands[2]));
    case Op::Not: return truthOf(unary(Op::Complement, mask(operands[0], bytesOfMask(node))));
    case Op::And:
    case Op::Or:
      return truthOf(binary(node->op == Op::And ? Op::BitAnd : Op::BitOr,
                            mask(operands[0], bytesOfMask(node)),
                            mask(operands[1], bytesOfMask(node))));
    default: break;
  }
  const bool divides = node->op == Op::Divide || node->op == Op::Remainder;
  if (divides && node->type == Scalar::Int && operands[1]->lanes == 1 && width_ >= 4 &&
      !isClosed(operands[1])) {
    const Expr dividend = registers_.bind(operands[0]);
    const Expr divisor = registers_.bind(operands[1]);
    const Expr quotient = quotientBy(dividend, divisor, registers_);
    if (node->op == Op::Divide) return quotient;
    return widen(minus(dividend, widen(times(quotient, divisor))));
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

Expr Vectorizer::truthOf(const Expr& bits) {
  const Expr truth = unary(Op::Negate, cast(Scalar::Int, bits));
  masks_.emplace(truth, bits);
  return truth;
}

int Vectorizer::bytesOfTest(const Expr& value) const {
  return sizeOf((masks_.contains(value) ? masks_.at(value) : value)->type);
}

/// For a logical operator: that of its latest operand, which then waits for no conversion.
int Vectorizer::bytesOfMask(const Expr& node) const {
  for (const Expr& operand : node->operands | std::views::reverse) {
    if (masks_.contains(operand)) return sizeOf(masks_.at(operand)->type);
  }
  return sizeOf(Scalar::Int);
}

Expr Vectorizer::mask(const Expr& value, int bytes) {
  const Scalar type = integerOfSize(bytes, false);
  if (const auto found = masks_.find(value); found != masks_.end())
    return converted(type, found->second);
  const auto bitsOf = [&](const Expr& one) {
    return ir::select(one, integer(-1, type), integer(0, type));
  };
  if (value->type == Scalar::Index) return spread(bitsOf(value));
  if (isPattern(value)) return compose(mapped(value->operands, bitsOf));
  const Expr wide = spread(value);
  const Expr zero = spread(ir::number(0, wide->type));
  return converted(type, comparison(Op::NotEqual, wide, zero));
}

Expr Vectorizer::blend(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse) {
  if (condition->lanes == 1) return ir::select(condition, whenTrue, whenFalse);
  if (isPattern(condition)) {
    return permutation(whenTrue, whenFalse, mapped(indices(width_), [&](int lane) {
                         return condition->operands[lane]->value != 0 ? lane : width_ + lane;
                       }));
  }
  const Expr bits = registers_.bind(mask(condition, sizeOf(whenTrue->type)), "mask");
  if (!isInteger(whenTrue->type)) return merged(bits, whenTrue, whenFalse);
  // Only of this form does gcc make one masked operation, and only on integers.
  const Expr other = registers_.bind(whenFalse);
  const Expr change =
      binary(Op::BitAnd, reinterpret(other->type, bits), binary(Op::BitXor, whenTrue, other));
  return binary(Op::BitXor, other, change);
}

}  // namespace tunectl::codegen

#include "compiler/frontend/memory/presence.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "compiler/frontend/values/arithmetic.h"
#include "compiler/frontend/values/bounds.h"

namespace tunectl::frontend {
namespace {

constexpr int kLargestCondition = 400;  ///< Nodes.

/// Without its assumptions, which hold only where it is evaluated, and without the comparisons
/// that a compiler would warn of as always true or false.
Expr folded(const Expr& condition) {
  return ir::rewrite(condition, [](const Expr& node) {
    if (node->op == Op::Within) return node->operands[0];
    if (node->op == Op::Not) return ir::unary(Op::Not, node->operands[0]);
    if (const auto slack = slackOf(node))
      return ir::binary(Op::Greater, (*slack + 1).toExpr(), integer(0));
    if (node->type != Scalar::Index || node->operands.size() != 2) return node;
    for (const Expr& operand : node->operands) {
      if (node->op == Op::And && ir::isConstant(operand, 0)) return operand;
      if (node->op == Op::Or && ir::isConstant(operand, 1)) return operand;
    }
    return ir::binary(node->op, node->operands[0], node->operands[1]);
  });
}

bool isTrial(const Nest::Loop& loop) { return !loop.trips; }

}  // namespace

/// An invariant under which the original reaches the present code; null if none is known. An inner
/// loop may be empty at first, as in a triangle, so the middle and the last iteration count too.
Expr Presence::whenReached(bool atFirstIteration) const {
  if (nest_.branches != std::ssize(nest_.conditions)) return nullptr;
  Expr reached = integer(1);
  for (const Nest::Condition& condition : nest_.conditions) {
    // A branch that is seldom taken would leave the tuned loops seldom run.
    if (!condition.isInHeader && !atFirstIteration) return nullptr;
    reached = logicalAnd(reached, condition.holds);
  }
  for (const Nest::Loop& loop : nest_.loops | std::views::reverse) {
    const Expr inside = logicalAnd(loop.condition, reached);
    const auto after = [&](const Expr& iterations) {
      const Expr position = plus(loop.start, times(integer(loop.step), iterations));
      return ir::substitute(inside, {{loop.iterator, position}});
    };
    if (isTrial(loop) || atFirstIteration || !ir::mentions(reached, loop.iterator)) {
      reached = after(integer(0));
    } else {
      const Expr later = logicalOr(after(minus(loop.trips, integer(1))),
                                   after(ir::binary(Op::FloorDivide, loop.trips, integer(2))));
      reached = logicalAnd(ir::substitute(loop.condition, {{loop.iterator, loop.start}}),
                           logicalOr(after(integer(0)), later));
    }
    reached = folded(reached);
    if (!hasAtMost(kLargestCondition, reached)) return nullptr;
  }
  reached = folded(reached);
  return isInvariant(reached) && !ir::isConstant(reached, 0) ? reached : nullptr;
}

void Presence::noteAccess(const std::string& object) {
  if (present_.contains(object) || reached_.contains(object)) return;
  accesses_.push_back({object, nest_.branches, nest_.loops.size()});
  if (Expr reached = whenReached(false)) reached_[object] = std::move(reached);
}

void Presence::noteFailure() {
  if (Expr reached = whenReached(true)) failures_.push_back(std::move(reached));
}

void Presence::joinArms(size_t first, size_t second) {
  const auto sureIn = [&](size_t begin, size_t end) {
    std::set<std::string> objects;
    for (const Noted& noted : std::span(accesses_).subspan(begin, end - begin)) {
      if (noted.branches == nest_.branches + 1 && noted.loops == nest_.loops.size())
        objects.insert(noted.object);
    }
    return objects;
  };
  const std::set<std::string> inSecond = sureIn(second, mark());
  for (const std::string& object : sureIn(first, second)) {
    if (inSecond.contains(object)) noteAccess(object);
  }
}

void Presence::require(const Expr& reached) {
  for (const Expr& failure : std::exchange(failures_, {}))
    symbols_.require(ir::unary(Op::Not, failure), "a check in the loops fails");
  for (const Expr& condition : conjunctsOf(reached)) symbols_.require(condition, "a loop is empty");
}

bool Presence::isPresent(const std::string& object) {
  if (present_.contains(object)) return true;
  Expr reached = reached_.contains(object) ? reached_.at(object) : nullptr;
  const auto isUnread = [&](const Expr& e) {
    return e->op == Op::Variable && !symbols_.has(e->name);
  };
  const auto later = lessons_.reached.find(object);
  if (!reached && later != lessons_.reached.end() && !ir::anyOf(later->second, isUnread))
    reached = later->second;
  if (reached) {
    require(reached);
    present_.insert(object);
    return true;
  }
  if (lessons_.doubted.contains(object) || std::ranges::any_of(nest_.loops, isTrial)) return false;
  // The rest of the pass may find a sure access. Either way, the pass is repeated.
  trusted_.insert(object);
  return true;
}

bool Presence::requireFirstIteration() {
  if (nest_.branches > 0) return false;
  Expr entered = integer(1);
  for (const Nest::Loop& loop : nest_.loops)
    entered = logicalAnd(entered, ir::substitute(loop.condition, {{loop.iterator, loop.start}}));
  if (!isInvariant(entered)) return false;
  require(entered);
  return true;
}

void Presence::settle() {
  for (const std::string& object : trusted_) {
    if (reached_.contains(object)) lessons_.learn(lessons_.reached, *reached_.find(object));
  }
  if (lessons_.grew) return;
  for (const std::string& object : trusted_) lessons_.learn(lessons_.doubted, object);
}

}  // namespace tunectl::frontend

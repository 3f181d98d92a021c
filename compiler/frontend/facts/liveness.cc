#include "compiler/frontend/facts/liveness.h"

#include <llvm/ADT/STLExtras.h>

namespace tunectl::frontend {

Liveness::Liveness(const clang::Stmt& body, std::function<bool(const clang::Stmt&)> mayBeSkipped)
    : mayBeSkipped_(std::move(mayBeSkipped)) {
  addReads(body, everything_);
  onEntry_ = before(&body, {}, {.records = true});
}

unsigned Liveness::bitOf(const VarDecl& variable) {
  return bits_.try_emplace(&variable, bits_.size()).first->second;
}

void Liveness::addReads(const clang::Stmt& stmt, Set& live) {
  const auto* assignment = asBinary(&stmt, clang::BO_Assign);
  if (assignment && variableOf(assignment->getLHS())) return addReads(*assignment->getRHS(), live);
  if (const auto* variable = namedBy<VarDecl>(&stmt))
    live.set(bitOf(*variable->getCanonicalDecl()));
  const auto addExtents = [&](QualType type) {
    for (const clang::Expr* extent : variableExtentsOf(type)) addReads(*extent, live);
  };
  if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(&stmt)) addExtents(cast->getType());
  for (const VarDecl* variable : declaredBy(&stmt)) addExtents(variable->getType());
  for (const clang::Stmt* child : partsOf(stmt)) addReads(*child, live);
}

Liveness::Set Liveness::beforeExpression(const clang::Expr& expr, Set live) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr.IgnoreParenImpCasts());
  if (binary && binary->isCommaOp()) {
    return beforeExpression(*binary->getLHS(), beforeExpression(*binary->getRHS(), live));
  }
  if (binary && binary->getOpcode() == clang::BO_Assign && variableOf(binary->getLHS())) {
    live.reset(bitOf(*variableOf(binary->getLHS())));
    return beforeExpression(*binary->getRHS(), live);
  }
  addReads(expr, live);
  return live;
}

Liveness::Set Liveness::beforeHead(const clang::Stmt& stmt, Set live) {
  for (const clang::Stmt* part : headOf(stmt)) addReads(*part, live);
  return live;
}

Liveness::Set Liveness::before(const clang::Stmt* stmt, const Set& after, const Targets& targets) {
  if (!stmt) return after;
  Set live = transfer(*stmt, after, targets);
  if (mayBeSkipped_(*stmt)) live |= after;
  if (targets.records) {
    before_[stmt] = live;
    after_[stmt] = after;
  }
  return live;
}

Liveness::Set Liveness::transfer(const clang::Stmt& stmt, Set live, const Targets& targets) {
  if (const auto* expr = dyn_cast<clang::Expr>(&stmt)) return beforeExpression(*expr, live);
  if (const auto loop = loopPartsOf(stmt)) return beforeLoop(*loop, live, targets);
  if (isa<clang::BreakStmt>(stmt)) return targets.afterBreak;
  if (isa<clang::ContinueStmt>(stmt)) return targets.afterContinue;
  if (isa<clang::GotoStmt, clang::IndirectGotoStmt, clang::GCCAsmStmt>(stmt)) return everything_;
  if (const auto* block = dyn_cast<clang::CompoundStmt>(&stmt)) {
    for (const clang::Stmt* child : llvm::reverse(block->body())) {
      live = before(child, live, targets);
    }
    return live;
  }
  if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
    live = before(branch->getThen(), live, targets) | before(branch->getElse(), live, targets);
    return beforeHead(stmt, branch->getCond() ? beforeExpression(*branch->getCond(), live) : live);
  }
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(&stmt)) {
    Set cases = live;
    before(choice->getBody(), live, {live, targets.afterContinue, &cases, targets.records});
    return beforeHead(stmt, beforeExpression(*choice->getCond(), cases));
  }
  if (const auto* label = dyn_cast<clang::SwitchCase>(&stmt)) {
    live = before(label->getSubStmt(), live, targets);
    if (targets.cases) *targets.cases |= live;
    return live;
  }
  if (isa<clang::LabelStmt, clang::AttributedStmt>(stmt)) {
    return before(*stmt.child_begin(), live, targets);
  }
  if (isa<clang::ReturnStmt>(stmt)) live.clear();
  addReads(stmt, live);
  for (const VarDecl* variable : declaredBy(&stmt)) {
    if (variable->hasLocalStorage()) live.reset(bitOf(*variable));
  }
  return live;
}

Liveness::Set Liveness::beforeIteration(const LoopParts& loop, const Set& next, const Set& after,
                                        bool records) {
  const auto test = [&](const Set& entered) {
    return loop.condition
               ? beforeHead(*loop.loop, beforeExpression(*loop.condition, entered | after))
               : entered;
  };
  if (isa<clang::DoStmt>(loop.loop)) {
    const Set tail = test(next);
    return before(loop.body, tail, {after, tail, nullptr, records});
  }
  const Set tail = loop.advance ? beforeExpression(*loop.advance, next) : next;
  return test(before(loop.body, tail, {after, tail, nullptr, records}));
}

/// What one iteration exposes, together with what is live afterwards, is already a fixed point. So
/// each loop is walked twice, however deep it lies.
Liveness::Set Liveness::beforeLoop(const LoopParts& loop, const Set& after,
                                   const Targets& targets) {
  if (!carried_.contains(loop.loop)) carried_[loop.loop] = beforeIteration(loop, {}, {}, false);
  const Set head = carried_[loop.loop] | after;
  if (targets.records) beforeIteration(loop, head, after, true);
  return loop.init ? transfer(*loop.init, head, targets) : head;
}

bool Liveness::holds(const Table& table, const clang::Stmt& stmt, const VarDecl& variable) const {
  const auto entry = table.find(&stmt);
  if (entry == table.end() || !variable.hasLocalStorage()) return true;
  const auto bit = bits_.find(&variable);
  return bit != bits_.end() && entry->second.test(bit->second);
}

bool Liveness::isLiveOnEntry(const VarDecl& variable) const {
  const auto bit = bits_.find(&variable);
  return bit != bits_.end() && onEntry_.test(bit->second);
}

}  // namespace tunectl::frontend

#include "compiler/frontend/facts/effects.h"

#include <algorithm>
#include "compiler/frontend/facts/classes.h"

namespace tunectl::frontend {

namespace {

/// Of an lvalue that has a holder.
bool isInCapture(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue))
    return isInCapture(member->getBase());
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue))
    return isInCapture(element->getBase());
  const auto* name = dyn_cast<clang::DeclRefExpr>(lvalue);
  return name && name->refersToEnclosingVariableOrCapture();
}

/// As over the components of a vector, or the species in a cell.
bool isShort(const LoopParts& loop) {
  constexpr int kLongest = 9;
  const clang::BinaryOperator* test = asBinary(loop.condition, clang::BO_LT);
  if (!test) test = asBinary(loop.condition, clang::BO_LE);
  const VarDecl* counter = test ? variableOf(test->getLHS()->IgnoreParenImpCasts()) : nullptr;
  if (!counter || test->getRHS()->isValueDependent()) return false;
  const auto bound = test->getRHS()->getIntegerConstantExpr(counter->getASTContext());
  return bound && *bound > 0 && *bound <= kLongest;
}

void addDepths(const Effects& inner, Effects& effects) {
  effects.loopDepth = std::max(effects.loopDepth, inner.loopDepth);
  effects.longLoopDepth = std::max(effects.longLoopDepth, inner.longLoopDepth);
}

}  // namespace

bool EffectTable::ends(const clang::Stmt& stmt) {
  if (const auto* block = dyn_cast<clang::CompoundStmt>(&stmt)) {
    for (const clang::Stmt* child : block->body()) {
      // What comes just before an unreachable place is a call that does not return.
      if (of(child).ends || (isUnreachable(*child) && block->size() > 1)) return true;
      if (of(child).jumps()) return false;
    }
    return false;
  }
  if (runsOnce(stmt)) return of(loopPartsOf(stmt)->body).ends;
  const auto* written = dyn_cast<clang::Expr>(&stmt);
  const clang::Expr* expr = written ? written->IgnoreParenCasts() : nullptr;
  if (const auto* pair = asBinary(expr, clang::BO_Comma))
    return of(pair->getLHS()).ends || of(pair->getRHS()).ends;
  if (llvm::isa_and_nonnull<clang::CXXThrowExpr>(expr)) return true;
  const FunctionDecl* callee = calleeOf(expr);
  return callee && !isUnreachable(*expr) && (callee->isNoReturn() || of(callee->getBody()).ends);
}

const Effects& EffectTable::of(const clang::Stmt* stmt) {
  // The entry exists while it is being filled, which ends the walk of a recursive function.
  const auto [entry, isNew] = known_.try_emplace(stmt);
  if (!isNew || !stmt) return entry->second;
  Effects effects;
  gather(*stmt, effects);
  for (const clang::Stmt* child : partsOf(*stmt)) {
    for (const VarDecl* variable : declaredBy(child)) {
      if (variable->hasLocalStorage()) effects.assigned.erase(variable);
    }
  }
  if (loopPartsOf(*stmt)) {
    effects.loopDepth += runsOnce(*stmt) ? 0 : 1;
    effects.longLoopDepth += runsOnce(*stmt) || isShort(*loopPartsOf(*stmt)) ? 0 : 1;
    effects.breaks = effects.continues = false;
  }
  if (isa<clang::SwitchStmt>(stmt)) effects.breaks = false;
  for (const clang::LabelDecl* label : effects.labels) effects.gotos.erase(label);
  effects.ends = ends(*stmt);
  return entry->second = std::move(effects);
}

void EffectTable::gather(const clang::Stmt& stmt, Effects& effects) {
  effects.breaks |= isa<clang::BreakStmt>(stmt);
  effects.continues |= isa<clang::ContinueStmt>(stmt);
  effects.returns |= isa<clang::ReturnStmt>(stmt);
  if (const auto* leap = dyn_cast<clang::GotoStmt>(&stmt)) effects.gotos.insert(leap->getLabel());
  if (const auto* named = dyn_cast<clang::LabelStmt>(&stmt))
    effects.labels.insert(named->getDecl());
  if (const clang::Expr* target = targetOf(stmt)) {
    if (const VarDecl* holder = holderOf(target)) {
      effects.assigned.insert(holder);
      effects.writesThroughPointers |= isInCapture(target);
    } else {
      effects.writesThroughPointers = true;
    }
  }
  if (calleeOf(&stmt)) gatherCall(llvm::cast<clang::Expr>(stmt), effects);
  for (const clang::Stmt* child : partsOf(stmt)) {
    if (isa<clang::Expr>(child)) {
      gather(*child, effects);
      continue;
    }
    const Effects& inner = of(child);
    effects.assigned.insert(inner.assigned.begin(), inner.assigned.end());
    effects.writesThroughPointers |= inner.writesThroughPointers;
    addDepths(inner, effects);
    effects.breaks |= inner.breaks;
    effects.continues |= inner.continues;
    effects.returns |= inner.returns;
    effects.gotos.insert(inner.gotos.begin(), inner.gotos.end());
    effects.labels.insert(inner.labels.begin(), inner.labels.end());
  }
}

void EffectTable::gatherCall(const clang::Expr& expr, Effects& effects) {
  const auto* call = dyn_cast<clang::CallExpr>(&expr);
  if (const llvm::StringRef name = call ? libraryNameOf(*call) : ""; !name.empty()) {
    effects.writesThroughPointers |= name.starts_with("mem");
    return;
  }
  const FunctionDecl& callee = *calleeOf(&expr);
  effects.writesThroughPointers |= callee.getOverloadedOperator() == clang::OO_Equal;
  // The loops that keep the library's containers and streams are nothing to tune.
  const bool hasOwnLoops =
      call &&
      !(isOfLibrary(callee) && (callee.isCXXInstanceMember() || callee.isOverloadedOperator()));
  for (const clang::Stmt* part : partsOf(callee)) {
    const Effects& inner = of(part);
    for (const VarDecl* variable : inner.assigned) {
      if (variable->hasGlobalStorage()) effects.assigned.insert(variable);
    }
    effects.writesThroughPointers |= inner.writesThroughPointers;
    if (hasOwnLoops) addDepths(inner, effects);
  }
}

}  // namespace tunectl::frontend

#include "compiler/frontend/facts/effects.h"

#include <algorithm>

namespace tunectl::frontend {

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
  const FunctionDecl* callee = calleeOf(expr);
  return callee && !isUnreachable(*expr) && (callee->isNoReturn() || of(callee->getBody()).ends);
}

const Effects& EffectTable::of(const clang::Stmt* stmt) {
  // The entry exists while it is being filled, which ends the walk of a recursive function.
  const auto [entry, isNew] = known_.try_emplace(stmt);
  if (!isNew || !stmt) return entry->second;
  Effects effects;
  gather(*stmt, effects);
  for (const clang::Stmt* child : stmt->children()) {
    for (const VarDecl* variable : declaredBy(child)) {
      if (variable->hasLocalStorage()) effects.assigned.erase(variable);
    }
  }
  if (loopPartsOf(*stmt)) {
    effects.loopDepth += runsOnce(*stmt) ? 0 : 1;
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
    } else {
      effects.writesThroughPointers = true;
    }
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(&stmt)) gatherCall(*call, effects);
  for (const clang::Stmt* child : partsOf(stmt)) {
    if (isa<clang::Expr>(child)) {
      gather(*child, effects);
      continue;
    }
    const Effects& inner = of(child);
    effects.assigned.insert(inner.assigned.begin(), inner.assigned.end());
    effects.writesThroughPointers |= inner.writesThroughPointers;
    effects.loopDepth = std::max(effects.loopDepth, inner.loopDepth);
    effects.breaks |= inner.breaks;
    effects.continues |= inner.continues;
    effects.returns |= inner.returns;
    effects.gotos.insert(inner.gotos.begin(), inner.gotos.end());
    effects.labels.insert(inner.labels.begin(), inner.labels.end());
  }
}

void EffectTable::gatherCall(const clang::CallExpr& call, Effects& effects) {
  if (const llvm::StringRef name = libraryNameOf(call); !name.empty()) {
    effects.writesThroughPointers |= name == "memset" || name == "memcpy";
    return;
  }
  const FunctionDecl* callee = call.getDirectCallee();
  const Effects& inner = of(callee ? callee->getBody() : nullptr);
  for (const VarDecl* variable : inner.assigned) {
    if (variable->hasGlobalStorage()) effects.assigned.insert(variable);
  }
  effects.writesThroughPointers |= inner.writesThroughPointers;
  effects.loopDepth = std::max(effects.loopDepth, inner.loopDepth);
}

}  // namespace tunectl::frontend

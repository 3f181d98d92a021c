#pragma once

#include <llvm/ADT/SparseBitVector.h>

#include <functional>
#include <map>

#include "compiler/frontend/facts/effects.h"

namespace tunectl::frontend {

/// Which of a function's automatic variables may be read, by name, before they are next assigned.
/// Where it does not know, the answer is yes.
class Liveness {
 public:
  /// `mayBeSkipped` picks statements whose assignments some builds or threads do not see.
  Liveness(const clang::Stmt& body, std::function<bool(const clang::Stmt&)> mayBeSkipped);

  bool isLiveBefore(const clang::Stmt& stmt, const VarDecl& variable) const {
    return holds(before_, stmt, variable);
  }
  bool isLiveAfter(const clang::Stmt& stmt, const VarDecl& variable) const {
    return holds(after_, stmt, variable);
  }
  /// Whether a call may read the value that an earlier call left in a static variable.
  bool isLiveOnEntry(const VarDecl& variable) const;
  /// Whether an iteration of the loop may read the value that it starts with.
  bool isCarriedBy(const clang::Stmt& loop, const VarDecl& variable) const {
    return holds(carried_, loop, variable);
  }

 private:
  using Set = llvm::SparseBitVector<>;
  using Table = std::map<const clang::Stmt*, Set>;
  /// What is live where each kind of jump lands.
  struct Targets {
    Set afterBreak;
    Set afterContinue;
    Set* cases = nullptr;
    bool records = false;
  };

  Set before(const clang::Stmt* stmt, const Set& after, const Targets& targets);
  Set transfer(const clang::Stmt& stmt, Set live, const Targets& targets);
  Set beforeLoop(const LoopParts& loop, const Set& after, const Targets& targets);
  Set beforeIteration(const LoopParts& loop, const Set& next, const Set& after, bool records);
  Set beforeHead(const clang::Stmt& stmt, Set live);
  Set beforeExpression(const clang::Expr& expr, Set live);
  void addReads(const clang::Stmt& stmt, Set& live);
  unsigned bitOf(const VarDecl& variable);
  bool holds(const Table& table, const clang::Stmt& stmt, const VarDecl& variable) const;

  std::function<bool(const clang::Stmt&)> mayBeSkipped_;
  std::map<const VarDecl*, unsigned> bits_;
  Set everything_;  ///< Every variable that is read at all: what is live at a `goto`.
  Set onEntry_;
  Table before_;
  Table after_;
  Table carried_;
};

}  // namespace tunectl::frontend

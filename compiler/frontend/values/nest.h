#pragma once

#include <clang/AST/Stmt.h>

#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/ir/passes.h"

namespace tunectl::frontend {

using ir::Control;
using ir::Expr;
using ir::integer;
using ir::Op;
using ir::Scalar;

// Until a region is finished, a name is a sigil, a key that is the same in every pass, and the
// name to show if it is free: `$m->cols:cols`, `#2:j`, `@p[].x:p_x`.
inline constexpr char kSymbolSigil = '$';
inline constexpr char kIteratorSigil = '#';
inline constexpr char kArraySigil = '@';

inline std::string makeName(char sigil, const std::string& key, const std::string& shown) {
  return sigil + key + ':' + shown;
}
inline std::string shownNameOf(const std::string& name) { return name.substr(name.rfind(':') + 1); }

inline bool isIterator(const Expr& expr) {
  return expr->op == Op::Variable && expr->name[0] == kIteratorSigil;
}
inline bool readsMemory(const Expr& expr) { return hasOp(expr, Op::Element); }
inline bool hasAssumption(const Expr& expr) { return expr && hasOp(expr, Op::Within); }

/// The same node with each operand replaced; null as soon as one is replaced by null.
Expr mapIfKnown(const Expr& expr, const auto& replace) {
  ir::Node node = *expr;
  for (Expr& operand : node.operands) {
    if (!(operand = replace(operand))) return nullptr;
  }
  return ir::make(std::move(node));
}

/// An Index that depends on data, with bounds that are proved: the model takes them as given.
inline Expr knownBetween(const Expr& index, const Expr& least, const Expr& most) {
  return minOf(maxOf(index, least), most);
}

/// The control flow around the code that is being translated.
struct Nest {
  struct Loop {
    const clang::Stmt* source;
    std::string iterator;  ///< Empty during a trial, which has yet to find it.
    Expr start;
    Expr condition;  ///< During a trial, that of the first iteration.
    int64_t step = 1;
    Expr trips;  ///< Null during a trial.
  };

  struct Condition {
    Expr holds;
    bool isInHeader;  ///< An earlier part of a loop's condition.
  };

  /// Null unless the node is the iterator of one.
  const Loop* loopOf(const Expr& node) const {
    for (const Loop& loop : loops) {
      if (isIterator(node) && loop.iterator == node->name) return &loop;
    }
    return nullptr;
  }

  std::vector<Loop> loops;  ///< The regular ones, outermost first.
  std::vector<const clang::Stmt*> irregularLoops;
  std::vector<Condition> conditions;  ///< Of the regular branches.
  bool inHeader = false;
  int branches = 0;   ///< Conditions of any kind, irregular loops among them.
  int irregular = 0;  ///< Those that depend on data.
};

}  // namespace tunectl::frontend

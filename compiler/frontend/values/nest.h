#pragma once

#include <clang/AST/Stmt.h>

#include <string>
#include <vector>

#include "compiler/ir/expr.h"

namespace tunectl::frontend {

// Until a region is finished, a name is a sigil, a key that is the same in every pass, and the
// name to show if it is free: `$m->cols:cols`, `#2:j`, `@p[].x:p_x`.
inline constexpr char kSymbolSigil = '$';
inline constexpr char kIteratorSigil = '#';
inline constexpr char kArraySigil = '@';

inline std::string makeName(char sigil, const std::string& key, const std::string& shown) {
  return sigil + key + ':' + shown;
}
inline std::string shownNameOf(const std::string& name) { return name.substr(name.rfind(':') + 1); }

inline bool isIterator(const ir::Expr& expr) {
  return expr->op == ir::Op::Variable && expr->name[0] == kIteratorSigil;
}
inline bool readsMemory(const ir::Expr& expr) {
  return ir::anyOf(expr, [](const ir::Expr& node) { return node->op == ir::Op::Element; });
}

/// An Index that depends on data, with bounds that are proved: the model takes them as given.
inline ir::Expr knownBetween(const ir::Expr& index, const ir::Expr& least, const ir::Expr& most) {
  return ir::binary(ir::Op::Min, ir::binary(ir::Op::Max, index, least), most);
}

/// The control flow around the code that is being translated.
struct Nest {
  struct Loop {
    const clang::Stmt* source;
    std::string iterator;  ///< Empty during a trial, which has yet to find it.
    ir::Expr start;
    ir::Expr condition;  ///< During a trial, that of the first iteration.
    int64_t step = 1;
    ir::Expr trips;  ///< Null during a trial.
  };

  struct Condition {
    ir::Expr holds;
    bool isInHeader;  ///< An earlier part of a loop's condition.
  };

  const Loop* loopOf(const std::string& iterator) const {
    for (const Loop& loop : loops) {
      if (loop.iterator == iterator) return &loop;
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

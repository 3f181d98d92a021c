#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/ir/expr.h"

namespace tunectl::ir {

struct Stmt;
using Block = std::vector<Stmt>;

struct Stmt {
  enum class Kind : uint8_t {
    Assign,    ///< `target = value`, both of one type.
    If,        ///< `if (value) body else otherwise`
    While,     ///< `for (; value; otherwise) body`, where `otherwise` holds only assignments.
    Break,     ///< Leaves the nearest While.
    Continue,  ///< Goes on with the nearest While or For.

    // In generated code only.
    Declare,   ///< Declares the Variable `target`, set to `value` unless that is null.
    For,       ///< `for (long target = value; target <= last; target += step) body`
    Scope,     ///< `{ body }`
    Prefetch,  ///< A hint that the Element `value`, which need not exist, is about to be used.
    Evaluate,  ///< The Call `value`, for its effect.
    Outlined,  ///< `body`, which is to be a function of its own.
    Line,      ///< `text` as it stands, such as a pragma. `body` is what it spells, if anything.
  };

  Kind kind;
  Expr target;
  Expr value;
  Block body;
  Block otherwise;
  Expr last;
  int64_t step = 1;
  std::string text;
  int line = 0;  ///< Where an assignment stands in the user's file.
  /// Set where the assignment folds a term into its target by this operator, and may change places
  /// with others that do.
  std::optional<Op> fold;
  bool wasBranch = false;  ///< Of a fold that the user's code stores only where its term wins.
};

Stmt assign(Expr target, Expr value, int line = 0);
Stmt ifThen(Expr condition, Block body, Block otherwise = {});
Stmt whileLoop(Expr condition, Block body, Block advance = {});
Stmt declare(Expr variable, Expr value);
Stmt forLoop(Expr counter, Expr first, Expr last, Block body, int64_t step = 1);
Stmt scope(Block body);
Stmt textLine(std::string text);

void append(Block& block, Block more);
/// Calls `visitor` on every statement, each before those inside it.
void visitStatements(const Block& block, const std::function<void(const Stmt&)>& visitor);
/// Calls `visitor` on every node of every expression, targets included.
void visitExpressions(const Block& block, const std::function<void(const Expr&)>& visitor);
/// The same statements with each whole expression replaced, targets included.
Block mapExpressions(const Block& block, const std::function<Expr(const Expr&)>& replace);

/// C-like text for messages and tests.
std::string toString(const Block& block, int indent = 0);

}  // namespace tunectl::ir

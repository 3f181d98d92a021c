#include "compiler/codegen/loops/dead_code.h"

#include <algorithm>

namespace tunectl::codegen {
namespace {

using ir::Block;
using ir::Expr;
using ir::Op;
using Kind = ir::Stmt::Kind;

/// Variables of one name recur in separate scopes, so each declaration is judged by its own.
class Sweeper {
 public:
  bool changed = false;

  /// Returns the names that the block reads and does not declare.
  std::set<std::string> sweep(Block& block) {
    std::set<std::string> read;
    for (size_t i = block.size(); i-- > 0;) {
      ir::Stmt& stmt = block[i];
      if (stmt.kind == Kind::Declare && read.erase(stmt.target->name) == 0) {
        const std::string name = stmt.target->name;
        removeAssignments(block, i + 1, name);
        block[i] = ir::scope({});
        changed = true;
        continue;
      }
      std::set<std::string> inside = sweep(stmt.body);
      if (stmt.kind == Kind::For) inside.erase(stmt.target->name);
      read.merge(inside);
      read.merge(sweep(stmt.otherwise));
      const auto note = [&](const Expr& node) { read.insert(node->name); };
      for (const Expr& expr : {stmt.value, stmt.last}) {
        if (expr) ir::visit(expr, note);
      }
      if (stmt.kind != Kind::Assign) continue;
      for (const Expr& subscript : stmt.target->operands) ir::visit(subscript, note);
    }
    tidy(block);
    return read;
  }

 private:
  static void removeAssignments(Block& block, size_t from, const std::string& name) {
    for (size_t i = from; i < block.size(); ++i) {
      ir::Stmt& stmt = block[i];
      const bool sets = stmt.target && stmt.target->name == name;
      if (sets && stmt.kind == Kind::Declare) return;
      if (sets && stmt.kind == Kind::For) continue;
      if (sets) stmt = ir::scope({});
      removeAssignments(stmt.body, 0, name);
      removeAssignments(stmt.otherwise, 0, name);
    }
  }

  void tidy(Block& block) {
    Block kept;
    for (ir::Stmt& stmt : block) {
      const bool nests =
          stmt.kind == Kind::Scope || stmt.kind == Kind::If || stmt.kind == Kind::For;
      if (nests && stmt.body.empty() && stmt.otherwise.empty()) {
        changed = changed || stmt.kind != Kind::Scope;
        if (stmt.kind == Kind::For && !kept.empty() && isPragma(kept.back())) kept.pop_back();
      } else if (stmt.kind == Kind::Scope &&
                 (block.size() == 1 ||
                  std::ranges::count(stmt.body, Kind::Declare, &ir::Stmt::kind) == 0)) {
        ir::append(kept, std::move(stmt.body));
      } else {
        kept.push_back(std::move(stmt));
      }
    }
    block = std::move(kept);
  }

  static bool isPragma(const ir::Stmt& stmt) {
    return stmt.kind == Kind::Line && !stmt.text.ends_with(';');
  }
};

}  // namespace

Block removeDeadCode(Block code) {
  Sweeper sweeper;
  do {
    sweeper.changed = false;
    sweeper.sweep(code);
  } while (sweeper.changed);
  return code;
}

std::set<std::string> namesIn(const Block& code) {
  std::set<std::string> names;
  ir::visitExpressions(code, [&](const Expr& node) {
    if (node->op == Op::Variable || node->op == Op::Element) names.insert(node->name);
  });
  return names;
}

}  // namespace tunectl::codegen

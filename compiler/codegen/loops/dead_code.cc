#include "compiler/codegen/loops/dead_code.h"

namespace tunectl::codegen {
namespace {

using Kind = Stmt::Kind;

/// Variables of one name recur in separate scopes, so each declaration is judged by its own.
class Sweeper {
 public:
  bool changed = false;

  /// Returns the names that the block reads and does not declare.
  NameSet sweep(Block& block) {
    NameSet read;
    for (size_t i = block.size(); i-- > 0;) {
      Stmt& stmt = block[i];
      if (stmt.kind == Kind::Declare && read.erase(stmt.target->name) == 0) {
        removeAssignments(block, i + 1, stmt.target->name);
        block[i] = ir::scope({});
        changed = true;
        continue;
      }
      NameSet inside = sweep(stmt.body);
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
      Stmt& stmt = block[i];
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
    for (Stmt& stmt : block) {
      const bool nests =
          stmt.kind == Kind::Scope || stmt.kind == Kind::If || stmt.kind == Kind::For;
      if (nests && stmt.body.empty() && stmt.otherwise.empty()) {
        changed = changed || stmt.kind != Kind::Scope;
        if (stmt.kind == Kind::For && !kept.empty() && isPragma(kept.back())) kept.pop_back();
      } else if (stmt.kind == Kind::Scope &&
                 (block.size() == 1 || !contains(stmt.body, Kind::Declare, &Stmt::kind))) {
        append(kept, std::move(stmt.body));
      } else {
        kept.push_back(std::move(stmt));
      }
    }
    block = std::move(kept);
  }

  static bool isPragma(const Stmt& stmt) {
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

NameSet namesIn(const Block& code) {
  NameSet names;
  visitExpressions(code, [&](const Expr& node) {
    if (node->op == Op::Variable || node->op == Op::Element) names.insert(node->name);
  });
  return names;
}

std::map<std::string, Scalar> freeIn(const Block& code, const Storage& storage) {
  std::map<std::string, Scalar> free;
  const std::function<void(const Expr&)> note = [&](const Expr& node) {
    if (node->op != Op::Variable && node->op != Op::Element) return;
    free.emplace(node->name, node->type);
    if (node->op != Op::Element) return;
    for (const Expr& stride : storage.arrays.at(node->name).strides) {
      if (stride) ir::visit(stride, note);
    }
  };
  for (auto stmt = code.rbegin(); stmt != code.rend(); ++stmt) {
    if (stmt->kind == Kind::Declare) free.erase(stmt->target->name);
    auto inside = freeIn(stmt->body, storage);
    if (stmt->kind == Kind::For) inside.erase(stmt->target->name);
    free.merge(inside);
    free.merge(freeIn(stmt->otherwise, storage));
    for (const Expr& expr :
         {stmt->value, stmt->last, stmt->kind == Kind::Assign ? stmt->target : nullptr}) {
      if (expr) ir::visit(expr, note);
    }
  }
  return free;
}

}  // namespace tunectl::codegen

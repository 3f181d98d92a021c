#include "compiler/codegen/loops/selects.h"

#include <algorithm>

#include "compiler/codegen/vectors/vectorize.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using Kind = ir::Stmt::Kind;

/// Past this many nodes, computing both ways costs more than the branch.
constexpr int kLargestChoice = 600;

/// Runs a branch on values: each target that it assigns, with what that ends as.
class Outcome {
 public:
  bool run(const ir::Block& code) {
    return std::ranges::all_of(code, [&](const ir::Stmt& stmt) {
      return stmt.kind == Kind::If ? branch(stmt) : stmt.kind == Kind::Assign && assign(stmt);
    });
  }

  /// Every value is in terms of those before the branch, so all are computed before any is stored.
  ir::Block code(int& locals) const {
    ir::Block values;
    ir::Block stores;
    for (const auto& [target, value] : values_) {
      const Expr local = ir::variable("chosen#" + std::to_string(locals++), target->type);
      values.push_back(ir::declare(local, value));
      stores.push_back(ir::assign(target, local));
    }
    ir::append(values, std::move(stores));
    return values;
  }

 private:
  bool assign(const ir::Stmt& stmt) {
    const Expr value = read(stmt.value);
    if (stmt.fold || !value || !isAlone(stmt.target)) return false;
    values_[stmt.target] = value;
    return true;
  }

  bool branch(const ir::Stmt& stmt) {
    const Expr condition = read(stmt.value);
    Outcome taken = *this;
    Outcome left = *this;
    if (!condition || !taken.run(stmt.body) || !left.run(stmt.otherwise)) return false;
    for (const Outcome* side : {&taken, &left}) {
      for (const auto& [target, value] : side->values_) {
        const Expr a = taken.read(target);
        const Expr b = left.read(target);
        if (!a || !b) return false;
        values_[target] = a == b ? a : ir::select(condition, a, b);
      }
    }
    return true;
  }

  /// Whether no other element of its array, which could be the same one, has been assigned.
  bool isAlone(const Expr& target) const {
    return std::ranges::none_of(values_, [&](const auto& other) {
      return other.first->name == target->name && !ir::same(other.first, target);
    });
  }

  Expr read(const Expr& expr) const {
    bool known = true;
    const Expr value = ir::rewrite(expr, [&](const Expr& node) {
      if (node->op != Op::Element && node->op != Op::Variable) return node;
      known = known && isAlone(node);
      const auto found = values_.find(node);
      return found == values_.end() ? node : found->second;
    });
    int nodes = 0;
    const bool isLarge = ir::anyOf(value, [&](const Expr&) { return ++nodes > kLargestChoice; });
    return known && !isLarge ? value : nullptr;
  }

  std::map<Expr, Expr, ir::ExprLess> values_;
};

bool alwaysAssigns(const ir::Block& code, const Expr& target) {
  return std::ranges::any_of(code, [&](const ir::Stmt& stmt) {
    if (stmt.kind == Kind::Assign) return ir::same(stmt.target, target);
    return stmt.kind == Kind::If && alwaysAssigns(stmt.body, target) &&
           alwaysAssigns(stmt.otherwise, target);
  });
}

}  // namespace

std::set<std::string> arraysWithIdleStores(const ir::Block& code, const ir::Block& straightened) {
  std::set<std::string> arrays;
  for (const ir::Stmt& stmt : straightened) {
    if (stmt.kind == Kind::Assign && !alwaysAssigns(code, stmt.target))
      arrays.insert(stmt.target->name);
  }
  ir::visitStatements(straightened, [&](const ir::Stmt& stmt) {
    if (stmt.fold == Op::Min || stmt.fold == Op::Max) arrays.insert(stmt.target->name);
  });
  return arrays;
}

ir::Block withoutBranches(const ir::Block& code) {
  if (!hasVectorTypes(code)) return code;
  const auto certain = certainIn(code);
  bool isSafe = true;
  ir::visitExpressions(code, [&](const Expr& node) {
    isSafe = isSafe && (node->op != Op::Element || certain.contains(node));
  });
  if (!isSafe) return code;
  ir::Block result;
  int locals = 0;
  for (const ir::Stmt& stmt : code) {
    if (stmt.kind != Kind::If) {
      result.push_back(stmt);
      continue;
    }
    Outcome outcome;
    if (!outcome.run({stmt})) return code;
    ir::append(result, outcome.code(locals));
  }
  return isStraight(result) ? result : code;
}

}  // namespace tunectl::codegen

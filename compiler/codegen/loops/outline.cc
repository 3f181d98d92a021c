#include "compiler/codegen/loops/outline.h"

#include <fmt/core.h>

#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/scan.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using Kind = ir::Stmt::Kind;
using Types = std::map<std::string, ir::Scalar>;

void collectFree(const ir::Block& code, const Storage& storage, std::set<std::string> declared,
                 Types& free) {
  std::function<void(const Expr&)> note = [&](const Expr& node) {
    if (node->op != ir::Op::Variable && node->op != ir::Op::Element) return;
    if (!declared.contains(node->name)) free.emplace(node->name, node->type);
    if (node->op != ir::Op::Element) return;
    for (const Expr& stride : storage.arrays.at(node->name).strides) {
      if (stride) ir::visit(stride, note);
    }
  };
  for (const ir::Stmt& stmt : code) {
    for (const Expr& expr : {stmt.value, stmt.last}) {
      if (expr) ir::visit(expr, note);
    }
    std::set<std::string> inside = declared;
    if (stmt.kind == Kind::Assign) ir::visit(stmt.target, note);
    if (stmt.kind == Kind::Declare) declared.insert(stmt.target->name);
    if (stmt.kind == Kind::For) inside.insert(stmt.target->name);
    collectFree(stmt.body, storage, inside, free);
    collectFree(stmt.otherwise, storage, inside, free);
  }
}

void outlineInto(ir::Block& code, const Storage& storage, std::vector<Outlined>& functions) {
  for (ir::Stmt& stmt : code) {
    outlineInto(stmt.body, storage, functions);
    outlineInto(stmt.otherwise, storage, functions);
    if (stmt.kind != Kind::Outlined) continue;
    const bool isTeam = stmt.value != nullptr;
    // A team shares the buffers that its loop does not declare, and a tile has its own.
    Outlined made{fmt::format("{}{}#function", isTeam ? "team" : "tile", functions.size()),
                  {},
                  removeDeadCode(isTeam ? std::move(stmt.body)
                                        : withStackBuffers(std::move(stmt.body), storage, false))};
    std::set<std::string> callees;
    for (const Outlined& callee : functions) callees.insert(callee.name);
    Types free;
    collectFree(made.body, storage, callees, free);
    for (const auto& [name, type] : free) made.parameters.push_back(ir::variable(name, type));

    std::vector<Expr> arguments = {ir::variable(made.name, ir::Scalar::Int)};
    if (isTeam) arguments.insert(arguments.begin(), stmt.value);
    arguments.insert(arguments.end(), made.parameters.begin(), made.parameters.end());
    stmt = {
        .kind = Kind::Evaluate,
        .value = ir::call(isTeam ? "TUNECTL_TEAM" : "TUNECTL_LAUNCH", ir::Scalar::Int, arguments)};
    functions.push_back(std::move(made));
  }
}

}  // namespace

ir::Stmt asTeam(ir::Block body, int threads) {
  return {
      .kind = Kind::Outlined,
      .value = threads > 0 ? ir::integer(threads) : ir::literal("TUNECTL_THREADS", ir::Scalar::Int),
      .body = std::move(body)};
}

std::vector<Outlined> outline(ir::Block& code, const Storage& storage) {
  std::vector<Outlined> functions;
  outlineInto(code, storage, functions);
  return functions;
}

std::set<std::string> withStrides(std::set<std::string> names, const Storage& storage) {
  for (const auto& [name, array] : storage.arrays) {
    if (!names.contains(name)) continue;
    for (const Expr& stride : array.strides) {
      if (stride) names.merge(namesIn({ir::ifThen(stride, {})}));
    }
  }
  return names;
}

}  // namespace tunectl::codegen

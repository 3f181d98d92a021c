#include "compiler/codegen/outline.h"

#include <fmt/core.h>

#include "compiler/codegen/dead_code.h"
#include "compiler/codegen/scan.h"

namespace tunectl::codegen {
namespace {

using Kind = ir::Stmt::Kind;

std::vector<ir::Expr> freeIn(const ir::Block& body) {
  std::map<std::string, ir::Scalar> named;
  ir::visitExpressions(body, [&](const ir::Expr& node) {
    if (node->op == ir::Op::Variable || node->op == ir::Op::Element)
      named.emplace(node->name, node->type);
  });
  ir::visitStatements(body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == Kind::Declare || stmt.kind == Kind::For) named.erase(stmt.target->name);
  });
  std::vector<ir::Expr> variables;
  for (const auto& [name, type] : named) variables.push_back(ir::variable(name, type));
  return variables;
}

void outlineInto(ir::Block& code, const Storage& storage, const std::string& prefix,
                 std::vector<Outlined>& functions) {
  for (ir::Stmt& stmt : code) {
    if (stmt.kind != Kind::Outlined) {
      outlineInto(stmt.body, storage, prefix, functions);
      outlineInto(stmt.otherwise, storage, prefix, functions);
      continue;
    }
    const ir::Block body = removeDeadCode(withStackBuffers(std::move(stmt.body), storage, false));
    const Outlined& made = functions.emplace_back(
        Outlined{fmt::format("{}{}", prefix, functions.size()), freeIn(body), body});
    std::vector<ir::Expr> arguments = made.parameters;
    arguments.insert(arguments.begin(), ir::literal(made.name, ir::Scalar::Int));
    stmt = {.kind = Kind::Evaluate,
            .value = ir::call("TUNECTL_LAUNCH", ir::Scalar::Int, arguments)};
  }
}

}  // namespace

std::vector<Outlined> outline(ir::Block& code, const Storage& storage, const std::string& prefix) {
  std::vector<Outlined> functions;
  outlineInto(code, storage, prefix, functions);
  return functions;
}

}  // namespace tunectl::codegen

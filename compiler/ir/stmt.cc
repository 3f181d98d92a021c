#include "compiler/ir/stmt.h"

#include <iterator>
#include <utility>

namespace tunectl::ir {

using Kind = Stmt::Kind;

Stmt assign(Expr target, Expr value, int line) {
  return {Kind::Assign, std::move(target), std::move(value), {}, {}, nullptr, 1, "", line};
}

Stmt ifThen(Expr condition, Block body, Block otherwise) {
  return {Kind::If, nullptr, std::move(condition), std::move(body), std::move(otherwise)};
}

Stmt whileLoop(Expr condition, Block body, Block advance) {
  return {Kind::While, nullptr, std::move(condition), std::move(body), std::move(advance)};
}

Stmt declare(Expr variable, Expr value) {
  return {Kind::Declare, std::move(variable), std::move(value)};
}

Stmt forLoop(Expr counter, Expr first, Expr last, Block body, int64_t step) {
  return {Kind::For, std::move(counter), std::move(first), std::move(body), {}, std::move(last),
          step};
}

Stmt scope(Block body) { return {.kind = Kind::Scope, .body = std::move(body)}; }

Stmt textLine(std::string text) { return {.kind = Kind::Line, .text = std::move(text)}; }

void append(Block& block, Block more) {
  block.insert(block.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
}

void visitStatements(const Block& block, const std::function<void(const Stmt&)>& visitor) {
  for (const Stmt& stmt : block) {
    visitor(stmt);
    visitStatements(stmt.body, visitor);
    visitStatements(stmt.otherwise, visitor);
  }
}

void visitExpressions(const Block& block, const std::function<void(const Expr&)>& visitor) {
  visitStatements(block, [&](const Stmt& stmt) {
    for (const Expr* expr : {&stmt.value, &stmt.last, &stmt.target}) {
      if (*expr) ir::visit(*expr, visitor);
    }
  });
}

Block mapExpressions(const Block& block, const std::function<Expr(const Expr&)>& replace) {
  const auto map = [&](const Expr& expr) { return expr ? replace(expr) : nullptr; };
  Block result;
  result.reserve(block.size());
  for (const Stmt& stmt : block) {
    result.push_back({stmt.kind, map(stmt.target), map(stmt.value),
                      mapExpressions(stmt.body, replace), mapExpressions(stmt.otherwise, replace),
                      map(stmt.last), stmt.step, stmt.text, stmt.line, stmt.fold, stmt.wasBranch});
  }
  return result;
}

}  // namespace tunectl::ir

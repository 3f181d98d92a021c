#include "compiler/frontend/values/body.h"

#include <algorithm>

namespace tunectl::frontend {
namespace {

/// Other than in a subscript.
bool namesIterator(const Expr& expr) {
  return isIterator(expr) ||
         (expr->op != Op::Element && std::ranges::any_of(expr->operands, namesIterator));
}

bool testsIterator(const Expr& node) { return ir::isComparison(node->op) && namesIterator(node); }

void gather(const Body& body, Access context, std::map<std::string, std::vector<Access>>& found) {
  for (const Control& control : body) {
    Access inner = context;
    if (control.kind == Control::Kind::Loop) inner.loops.push_back(&control);
    inner.isGuarded |= control.kind == Control::Kind::Branch
                           ? namesIterator(control.condition)
                           : ir::anyOf(control.code, testsIterator);
    gather(control.body, inner, found);
    gather(control.otherwise, inner, found);

    std::map<Expr, bool, ir::ExprLess> written;
    ir::visitExpressions(control.code, [&](const Expr& node) {
      if (node->op == Op::Element) written.try_emplace(node, false);
    });
    ir::visitStatements(control.code, [&](const ir::Stmt& stmt) {
      if (stmt.target) written[stmt.target] = true;
    });
    for (const auto& [element, isWrite] : written) {
      found[element->name].push_back({element, &control, inner.loops, inner.isGuarded, isWrite});
    }
  }
}

}  // namespace

std::vector<Expr> nodesOf(const Body& body) {
  std::vector<Expr> nodes;
  const auto add = [&](const Expr& node) { nodes.push_back(node); };
  for (const Control* control : controlsOf(body)) {
    if (control->start) ir::visit(control->start, add);
    if (control->condition) ir::visit(control->condition, add);
    ir::visitExpressions(control->code, add);
  }
  return nodes;
}

void replaceExpressions(Body& body, const Rewriter& replace) {
  for (Control* control : controlsOf(body)) {
    if (control->start) control->start = replace(control->start);
    if (control->condition) control->condition = replace(control->condition);
    control->code = ir::mapExpressions(control->code, replace);
  }
}

void replaceNodes(Body& body, const Rewriter& replace) {
  replaceExpressions(body, [&](const Expr& expr) { return ir::rewrite(expr, replace); });
}

Body atIteration(const Control& loop, const Expr& value) {
  Body body = loop.body;
  replaceExpressions(body, [&](const Expr& e) { return ir::substitute(e, {{loop.name, value}}); });
  return body;
}

std::map<std::string, std::vector<Access>> accessesIn(const Body& body) {
  std::map<std::string, std::vector<Access>> found;
  gather(body, {}, found);
  return found;
}

void replaceSubscripts(Body& body, const Subscripter& subscriptsOf) {
  for (Control* control : controlsOf(body)) {
    const Rewriter replace = [&](const Expr& node) {
      const bool isElement = node->op == Op::Element;
      return ir::mapOperands(
          isElement ? ir::element(node->name, node->type, subscriptsOf(*control, node)) : node,
          replace);
    };
    control->code = ir::mapExpressions(control->code, replace);
  }
}

}  // namespace tunectl::frontend

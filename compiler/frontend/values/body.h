#pragma once

// Walks over a region's control flow.

#include <llvm/ADT/STLExtras.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "compiler/frontend/values/nest.h"

namespace tunectl::frontend {

using Body = std::vector<Control>;
using Rewriter = std::function<Expr(const Expr&)>;

inline Control branch(Expr condition, Body body, Body otherwise = {}) {
  return {.kind = Control::Kind::Branch,
          .condition = std::move(condition),
          .body = std::move(body),
          .otherwise = std::move(otherwise)};
}

/// Pointers to all of them, each before those inside it.
auto controlsOf(auto& body) -> std::vector<decltype(body.data())> {
  std::vector<decltype(body.data())> controls;
  for (auto& control : body) {
    controls.push_back(&control);
    llvm::append_range(controls, controlsOf(control.body));
    llvm::append_range(controls, controlsOf(control.otherwise));
  }
  return controls;
}
/// Every node of every expression: in bounds, conditions and statements.
std::vector<Expr> nodesOf(const Body& body);
/// Replaces each whole expression.
void replaceExpressions(Body& body, const Rewriter& replace);
/// Replaces each node of each expression, operands first.
void replaceNodes(Body& body, const Rewriter& replace);

/// The loop's body, with a value in place of its iterator.
Body atIteration(const Control& loop, const Expr& value);

/// One of the distinct elements that a statement names.
struct Access {
  Expr element;
  const Control* statement;
  std::vector<const Control*> loops;  ///< Around it, outermost first.
  bool isGuarded = false;             ///< A test of the iterators may skip it.
  bool isWrite = false;
};

/// By array. Valid until the body changes.
std::map<std::string, std::vector<Access>> accessesIn(const Body& body);

/// Gives the subscripts for an element in a statement. Elements inside them are replaced in turn.
using Subscripter = std::function<std::vector<Expr>(const Control&, const Expr&)>;
void replaceSubscripts(Body& body, const Subscripter& subscriptsOf);

}  // namespace tunectl::frontend

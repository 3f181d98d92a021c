#pragma once

// Walks over a region's control flow.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

namespace tunectl::frontend {

using Body = std::vector<ir::Control>;
using Rewriter = std::function<ir::Expr(const ir::Expr&)>;

/// Calls `visitor` on every node, each before those inside it.
void forEachControl(Body& body, const std::function<void(ir::Control&)>& visitor);
void forEachControl(const Body& body, const std::function<void(const ir::Control&)>& visitor);
/// Calls `visitor` on every node of every expression: in bounds, conditions and statements.
void forEachNode(const Body& body, const std::function<void(const ir::Expr&)>& visitor);
/// Replaces each whole expression.
void replaceExpressions(Body& body, const Rewriter& replace);
/// Replaces each node of each expression, operands first.
void replaceNodes(Body& body, const Rewriter& replace);

/// One of the distinct elements that a statement names.
struct Access {
  ir::Expr element;
  const ir::Control* statement;
  std::vector<const ir::Control*> loops;  ///< Around it, outermost first.
  bool isGuarded = false;                 ///< A test of the iterators may skip it.
  bool isWrite = false;
};

/// By array. Valid until the body changes.
std::map<std::string, std::vector<Access>> accessesIn(const Body& body);

/// Gives the subscripts for an element in a statement. Elements inside them are replaced in turn.
using Subscripter = std::function<std::vector<ir::Expr>(const ir::Control&, const ir::Expr&)>;
void replaceSubscripts(Body& body, const Subscripter& subscriptsOf);

}  // namespace tunectl::frontend

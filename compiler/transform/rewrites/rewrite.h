#pragma once

#include <functional>

#include "compiler/model/dependences.h"
#include "compiler/model/plan.h"

namespace tunectl::transform {

/// Replaces each element of one array in a statement.
inline void replaceArray(model::Statement& statement, const std::string& array,
                         const std::function<ir::Expr(const ir::Expr&)>& replace) {
  statement.code = ir::mapExpressions(statement.code, [&](const ir::Expr& expr) {
    return ir::rewrite(expr, [&](const ir::Expr& node) {
      return node->op == ir::Op::Element && node->name == array ? replace(node) : node;
    });
  });
  statement.accesses = model::accessesOf(statement);
}

enum class Side { Before, After };

/// Adds a statement next to another one, in the same loops, with a suffix to its name.
void addSibling(model::Scop& scop, int sibling, Side side, model::Statement statement,
                model::Origin origin, const std::string& suffix);

/// Makes a rewritten kernel the plan's own, with dependences yet to be computed.
inline void adopt(model::Plan& plan, model::Scop scop) {
  scop.holes.clear();  // Its statements are no longer the bodies as they are written.
  scop.dependences = std::make_shared<model::Dependences>();
  plan = model::originalPlan(std::make_shared<const model::Scop>(std::move(scop)));
}

}  // namespace tunectl::transform

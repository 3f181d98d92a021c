#pragma once

#include "compiler/ir/linear.h"
#include "compiler/model/dependences.h"
#include "compiler/model/inspector.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {

/// Replaces each element of one array in a statement.
inline void replaceArray(Statement& statement, const std::string& array,
                         const std::function<Expr(const Expr&)>& replace) {
  statement.code = rewrite(statement.code, [&](const Expr& node) {
    return node->op == Op::Element && node->name == array ? replace(node) : node;
  });
  statement.accesses = accessesOf(statement);
}

/// In its code and its lap. Its domain and accesses are left to the caller.
inline void substituteIterators(Statement& statement, const std::map<std::string, Expr>& values) {
  statement.code = restated(statement.code, values);
  if (statement.lap)
    statement.lap = {restated(statement.lap->before, values),
                     restated(statement.lap->total, values)};
}

/// The stem, or that with underscores, so that it can be an iterator of these statements.
inline std::string freshIterator(const Scop& scop, const std::vector<int>& statements,
                                 std::string name) {
  const auto hasIt = [&](int index) { return contains(scop.statements[index].iterators, name); };
  while (std::ranges::any_of(statements, hasIt) || scop.isSymbol(name) ||
         contains(scop.arrays, name, &Array::name)) {
    name += '_';
  }
  return name;
}

enum class Side { Before, After };

/// Adds a statement that has no place in the order yet, with a suffix to its name.
inline int addStatement(Scop& scop, Statement statement, model::Origin origin,
                        const std::string& suffix) {
  statement.origin = origin;
  const std::string stem = statement.name + "_" + suffix;
  statement.name = stem;
  for (int number = 2; contains(scop.statements, statement.name, &Statement::name);)
    statement.name = stem + std::to_string(number++);
  statement.accesses = accessesOf(statement);
  scop.statements.push_back(std::move(statement));
  return static_cast<int>(scop.statements.size()) - 1;
}

/// The same, next to another one and in its loops.
inline void addSibling(Scop& scop, int sibling, Side side, Statement statement,
                       model::Origin origin, const std::string& suffix) {
  const int index = addStatement(scop, std::move(statement), origin, suffix);
  const auto loops = loopsAround(scop.original, sibling);
  for (Schedule* loop : loops) loop->rows.emplace(index, loop->rows.at(sibling));
  auto& siblings = (loops.empty() ? scop.original : *loops.back()).children;
  const int place =
      indexOf(siblings, sibling, &Schedule::statement) + (side == Side::After ? 1 : 0);
  siblings.insert(siblings.begin() + place, model::leaf(index));
}

/// Leaves a statement its interior, with this code. A sibling runs the other instances as before.
inline void partBorder(Scop& scop, int index, const isl::set& interior, Block code) {
  Statement border = scop.statements[index];
  border.domain = border.domain.subtract(interior).coalesce();
  Statement& inside = scop.statements[index];
  inside.domain = interior;
  inside.code = std::move(code);
  inside.accesses = accessesOf(inside);
  addSibling(scop, index, Side::After, std::move(border), {model::Origin::Kind::Border, index},
             "border");
}

/// Makes a rewritten kernel the plan's own, with dependences yet to be computed.
inline void adopt(Plan& plan, Scop scop) {
  scop.holes.clear();  // Its statements are no longer the bodies as they are written.
  scop.dependences = std::make_shared<model::Dependences>();
  // Throws where the guard could no longer tell beforehand which elements are reached.
  for (const int index : scop.running()) {
    const Statement& statement = scop.statements[index];
    if (contains(statement.accesses, false, &Access::isRegular)) inspectorOf(scop, statement);
  }
  plan = originalPlan(std::move(scop));
}

}  // namespace tunectl::transform

#include "compiler/transform/rewrites/rewrite.h"

#include <algorithm>

namespace tunectl::transform {

using model::Schedule;
using model::Statement;

void addSibling(model::Scop& scop, int sibling, Side side, Statement statement,
                model::Origin origin, const std::string& suffix) {
  statement.origin = origin;
  const std::string stem = statement.name + "_" + suffix;
  statement.name = stem;
  for (int number = 2; std::ranges::count(scop.statements, statement.name, &Statement::name) > 0;)
    statement.name = stem + std::to_string(number++);
  statement.accesses = model::accessesOf(statement);

  const int index = static_cast<int>(scop.statements.size());
  const auto loops = model::loopsAround(scop.original, sibling);
  for (Schedule* loop : loops) loop->rows.emplace(index, loop->rows.at(sibling));
  auto& siblings = (loops.empty() ? scop.original : *loops.back()).children;
  siblings.insert(
      std::ranges::find(siblings, sibling, &Schedule::statement) + (side == Side::After ? 1 : 0),
      model::leaf(index));
  scop.statements.push_back(std::move(statement));
}

}  // namespace tunectl::transform

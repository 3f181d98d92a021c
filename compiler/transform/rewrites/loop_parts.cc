#include "compiler/transform/rewrites/loop_parts.h"

#include <span>

namespace tunectl::transform {
namespace {

/// The same tree, around other statements.
Schedule renumbered(const Schedule& node, const std::map<int, int>& numbers) {
  if (node.isLeaf()) return model::leaf(numbers.at(node.statement));
  Schedule loop;
  for (const auto& [index, row] : node.rows) loop.rows.emplace(numbers.at(index), row);
  for (const Schedule& child : node.children) loop.children.push_back(renumbered(child, numbers));
  return loop;
}

}  // namespace

std::map<int, int> cutLoop(Scop& scop, const LoopRef& loop, const std::string& suffix,
                           const std::function<isl::set(const Statement&)>& first) {
  using Kind = model::Origin::Kind;
  const auto loops = loopsAround(scop.original, loop.statement);
  const std::span around(loops.begin(), loop.depth() - 1);
  const Schedule& own = *loops[around.size()];

  std::map<int, int> copies;
  for (const int index : statementsOf(own)) {
    Statement& kept = scop.statements[index];
    const isl::set early = first(kept);
    Statement rest = kept;
    rest.domain = rest.domain.subtract(early).coalesce();
    kept.domain = kept.domain.intersect(early).coalesce();
    kept.accesses = accessesOf(kept);
    // A border follows its interior, whose copy is thus known.
    const model::Origin origin =
        rest.origin.kind == Kind::Border && copies.contains(rest.origin.statement)
            ? model::Origin{Kind::Border, copies.at(rest.origin.statement)}
            : model::Origin{Kind::Part, index};
    copies[index] = addStatement(scop, std::move(rest), origin, suffix);
    for (Schedule* outer : around) outer->rows.emplace(copies[index], outer->rows.at(index));
  }
  auto& siblings = (around.empty() ? scop.original : *around.back()).children;
  siblings.insert(siblings.begin() + (&own - siblings.data()) + 1, renumbered(own, copies));
  return copies;
}

void dropIterator(Schedule& node, const std::vector<int>& statements, const Scop& scop, int place) {
  for (auto& [index, row] : node.rows) {
    if (!contains(statements, index)) continue;
    const int depth = scop.statements[index].depth();
    std::vector<isl::aff> old = poly::variables(depth);
    old.insert(old.begin() + place, poly::constant(depth, 0));
    row.value = row.value.pullback(poly::tuple(depth, old));
  }
  for (Schedule& child : node.children) dropIterator(child, statements, scop, place);
}

bool everRuns(const Scop& scop, int statement) {
  return !scop.statements[statement].domain.intersect_params(scop.sizes.params()).is_empty();
}

void dropIdleStatements(Scop& scop) {
  const std::vector<int> running =
      filtered(scop.running(), [&](int index) { return everRuns(scop, index); });
  scop.original = restrictTo(scop.original, {running.begin(), running.end()});
}

}  // namespace tunectl::transform

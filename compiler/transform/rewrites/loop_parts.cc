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

Schedule copyOf(Scop& scop, const LoopRef& loop, const std::string& suffix) {
  using Kind = model::Origin::Kind;
  const auto loops = loopsAround(scop.original, loop.statement);
  std::map<int, int> copies;
  for (const int index : statementsOf(loop.loop())) {
    model::Origin origin = scop.statements[index].origin;
    // A border follows its interior, whose copy is thus known.
    if (origin.kind == Kind::Border && copies.contains(origin.statement))
      origin.statement = copies.at(origin.statement);
    copies[index] = addStatement(scop, scop.statements[index], origin, suffix);
    for (Schedule* outer : std::span(loops).first(loop.depth() - 1))
      outer->rows.emplace(copies[index], outer->rows.at(index));
  }
  return renumbered(loop.loop(), copies);
}

std::map<int, int> cutLoop(Scop& scop, const LoopRef& loop, const std::string& suffix,
                           const std::function<isl::set(const Statement&)>& first) {
  using Kind = model::Origin::Kind;
  const int firstCopy = std::ssize(scop.statements);
  Schedule later = copyOf(scop, loop, suffix);
  std::map<int, int> copies;
  for (const int index : statementsOf(loop.loop())) {
    const int copy = firstCopy + std::ssize(copies);
    Statement& kept = scop.statements[index];
    Statement& rest = scop.statements[copy];
    const isl::set early = first(kept);
    rest.domain = rest.domain.subtract(early).coalesce();
    kept.domain = kept.domain.intersect(early).coalesce();
    kept.accesses = accessesOf(kept);
    rest.accesses = accessesOf(rest);
    if (rest.origin.kind != Kind::Border || rest.origin.statement < firstCopy)
      rest.origin = {Kind::Part, index};
    copies[index] = copy;
  }
  const auto loops = loopsAround(scop.original, loop.statement);
  const int place = loop.depth() - 1;
  auto& siblings = (place == 0 ? scop.original : *loops[place - 1]).children;
  siblings.insert(siblings.begin() + (loops[place] - siblings.data()) + 1, std::move(later));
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

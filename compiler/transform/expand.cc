// Gives a work array a copy of its own in each iteration of a loop.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/model/privatize.h"
#include "compiler/transform/rewrite.h"
#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

using model::Access;
using model::Schedule;

struct Use {
  int statement;
  const Access* access;
};

/// Requires each read to follow a write of its element in the same iteration of these loops.
void requireFresh(const Operands& operands, const std::vector<Use>& uses,
                  const std::vector<const Schedule*>& loops) {
  const model::Scop& scop = *operands.plan.scop;
  for (const auto& [reader, read] : uses) {
    if (read->isWrite) continue;
    isl::set unfed = scop.statements[reader].domain;
    for (const auto& [writer, write] : uses) {
      if (!write->isWrite) continue;
      isl::set pairs = poly::flatten(write->relation.apply_range(read->relation.reverse()))
                           .intersect(model::orderedPairs(scop, scop.original, writer, reader));
      for (const Schedule* loop : loops) {
        pairs = pairs.intersect(model::isZero(model::distance(*loop, writer, reader)));
      }
      unfed = unfed.subtract(poly::projectOut(pairs, 0, scop.statements[writer].depth()));
    }
    if (unfed.is_empty()) continue;
    operands.fail(fmt::format("{} reads values of '{}' from before the iteration",
                              scop.statements[reader].name, model::sourceName(read->array())));
  }
}

/// { [iterators of the loops..., element...] : that iteration is the last to write the element }
isl::set lastWrites(const model::Scop& scop, const std::vector<Use>& uses,
                    const std::vector<const Schedule*>& loops) {
  const int depth = static_cast<int>(loops.size());
  std::optional<isl::map> times;  // { element -> the loops' values }
  std::vector<isl::aff> iterators;
  for (const auto& [writer, write] : uses) {
    if (!write->isWrite) continue;
    std::vector<isl::aff> values;
    iterators.clear();
    for (int i = 0; i < depth; ++i) {
      values.push_back(loops[i]->rows.at(writer).value);
      iterators.push_back(poly::variable(depth, i).scale(poly::coefficient(values.back(), i)));
    }
    const isl::map time = write->relation.reverse().apply_range(
        poly::tuple(scop.statements[writer].depth(), values).as_map());
    times = times ? times->unite(time) : time;
  }
  return poly::flatten(
             times->lexmax().apply_range(poly::tuple(depth, iterators).as_map()).reverse())
      .coalesce();
}

/// Adds a statement at the end of the loop that leaves the last values in the user's array.
void copyOut(model::Scop& scop, int inside, int depth, const ir::Array& array,
             const std::string& expanded, const isl::set& domain) {
  const model::Statement& neighbour = scop.statements[inside];
  model::Names iterators(neighbour.iterators.begin(), neighbour.iterators.begin() + depth);
  for (int i = depth; i < poly::dimensions(domain); ++i) {
    std::string iterator = fmt::format("{}_{}", array.name, i - depth);
    while (std::ranges::count(iterators, iterator) > 0) iterator += '_';
    iterators.push_back(std::move(iterator));
  }
  std::vector<ir::Expr> all;
  for (const std::string& iterator : iterators) all.push_back(ir::variable(iterator));
  model::Statement copy{
      neighbour.name + "_" + array.name,
      neighbour.location,
      iterators,
      domain,
      {ir::assign(ir::element(array.name, array.element, {all.begin() + depth, all.end()}),
                  ir::element(expanded, array.element, all))}};
  copy.accesses = model::accessesOf(copy);

  const int index = static_cast<int>(scop.statements.size());
  const auto loops = model::loopsAround(scop.original, inside);
  for (int i = 0; i < depth; ++i) {
    const int64_t direction = poly::coefficient(loops[i]->rows.at(inside).value, i);
    loops[i]->rows.emplace(
        index, model::Row{iterators[i], poly::variable(copy.depth(), i).scale(direction)});
  }
  Schedule nest = model::leaf(index);
  for (int i = copy.depth() - 1; i >= depth; --i) {
    nest = {-1, {{index, {iterators[i], poly::variable(copy.depth(), i)}}}, {}, 0, 0, {nest}};
  }
  loops[depth - 1]->children.push_back(std::move(nest));
  scop.statements.push_back(std::move(copy));
}

}  // namespace

void expand(const Operands& operands) {
  const std::string name = operands.word(operands.positional(1, 1, {"at"})[0]);
  const auto at = operands.option("at");
  if (!at) operands.fail("expected at=");
  const LoopRef loop = operands.loop(*at);
  const model::Scop& before = *operands.plan.scop;
  const std::string expanded = name + "#0";
  if (std::ranges::count(before.arrays, expanded, &ir::Array::name) > 0) {
    operands.fail("'" + name + "' is expanded already");
  }

  std::vector<Use> uses;
  for (const int statement : model::statementsOf(before.original)) {
    for (const Access& access : before.statements[statement].accesses) {
      if (access.array() != name) continue;
      if (!loop.loop().holds(statement) || !access.isRegular ||
          (access.isWrite && !access.isCertain)) {
        operands.fail(before.statements[statement].name + " uses '" + name +
                      "' outside the loop, through data or under a condition");
      }
      uses.push_back({statement, &access});
    }
  }
  if (uses.empty()) operands.fail("the loop uses no array '" + name + "'");
  const std::vector<const Schedule*> loops(loop.path.begin() + 1, loop.path.end());
  requireFresh(operands, uses, loops);

  model::Scop scop = before;
  const ir::Array& array = before.array(name);
  scop.arrays.push_back({.name = expanded, .element = array.element, .liveOut = false});
  for (const auto& [index, row] : loop.loop().rows) {
    model::Statement& statement = scop.statements[index];
    replaceArray(statement, name, [&](const ir::Expr& element) {
      std::vector<ir::Expr> subscripts;
      for (int i = 0; i < loop.depth(); ++i)
        subscripts.push_back(ir::variable(statement.iterators[i]));
      subscripts.insert(subscripts.end(), element->operands.begin(), element->operands.end());
      return ir::element(expanded, element->type, subscripts);
    });
  }
  if (!array.base.empty() && array.liveOut) {
    copyOut(scop, loop.statement, loop.depth(), array, expanded, lastWrites(before, uses, loops));
  }
  adopt(operands.plan, std::move(scop));
}

}  // namespace tunectl::transform

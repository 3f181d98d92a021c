// Gives a work array a copy of its own in each iteration of a loop.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/value_flow.h"
#include "compiler/transform/operands.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using model::Access;
using model::Loops;
using model::Schedule;
using model::Use;

/// Requires each read to follow a write of its element in the same iteration of these loops.
void requireFresh(const model::Scop& scop, const std::vector<Use>& uses, const Loops& loops) {
  for (const Use& read : uses) {
    if (read.access.isWrite || instancesUnfed(scop, uses, read, loops).is_empty()) continue;
    refuse(fmt::format("{} reads values of '{}' from before the iteration",
                       scop.statements[read.statement].name, read.access.array()));
  }
}

/// { [iterators of the loops..., element...] : that iteration is the last to write the element }
isl::set lastWrites(const model::Scop& scop, const std::vector<Use>& uses, const Loops& loops) {
  const int depth = static_cast<int>(loops.size());
  std::optional<isl::map> times;  // { element -> the loops' values }
  std::vector<isl::aff> iterators;
  for (const auto& [writer, write] : uses) {
    if (!write.isWrite) continue;
    std::vector<isl::aff> values;
    iterators.clear();
    for (int i = 0; i < depth; ++i) {
      values.push_back(loops[i]->rows.at(writer).value);
      iterators.push_back(poly::variable(depth, i).scale(poly::coefficient(values.back(), i)));
    }
    const isl::map time = write.relation.reverse().apply_range(
        poly::tuple(scop.statements[writer].depth(), values).as_map());
    times = times ? times->unite(time) : time;
  }
  return poly::flatten(
             times->lexmax().apply_range(poly::tuple(depth, iterators).as_map()).reverse())
      .coalesce();
}

/// The expanded array, and for each subscript the loop whose iterator it is in every use, or -1.
/// Such a subscript tells the copies apart already.
struct Expansion {
  ir::Array array;
  int depth;
  std::vector<int> loops;

  Expansion(const model::Scop& scop, const std::vector<Use>& uses, int depth, ir::Array expanded)
      : array(std::move(expanded)),
        depth(depth),
        loops(uses[0].access.element->operands.size(), -1) {
    for (size_t i = 0; i < loops.size(); ++i) {
      for (int loop = 0; loop < depth; ++loop) {
        const auto isIterator = [&](const Use& use) {
          return ir::same(ir::simplify(use.access.element->operands[i]),
                          ir::variable(scop.statements[use.statement].iterators[loop]));
        };
        if (std::ranges::all_of(uses, isIterator)) loops[i] = loop;
      }
    }
  }

  ir::Expr elementAt(const model::Names& iterators, const std::vector<ir::Expr>& subscripts) const {
    std::vector<ir::Expr> all;
    for (int loop = 0; loop < depth; ++loop) {
      if (std::ranges::count(loops, loop) == 0) all.push_back(ir::variable(iterators[loop]));
    }
    all.insert(all.end(), subscripts.begin(), subscripts.end());
    return ir::element(array.name, array.element, all);
  }
};

/// No value passes from the loop to a use outside it, if each nest beside it fills what it reads.
void requireApart(const model::Plan& plan, const LoopRef& loop, const std::vector<Use>& outside) {
  for (int depth = 0; depth < loop.depth(); ++depth) {
    for (const Schedule& nest : loop.path[depth]->children) {
      if (&nest == loop.path[depth + 1]) continue;
      std::vector<Use> uses = outside;
      std::erase_if(uses, [&](const Use& use) { return !nest.holds(use.statement); });
      requireFresh(*plan.scop, uses, {loop.path.begin() + 1, loop.path.begin() + depth + 1});
    }
  }
}

/// The part of `lastWrites` that no statement outside the loop overwrites later.
isl::set surviving(const model::Scop& scop, int copy, const std::vector<Use>& outside) {
  const model::Statement& statement = scop.statements[copy];
  const isl::map stores = std::ranges::find_if(statement.accesses, &Access::isWrite)->relation;
  isl::set domain = statement.domain;
  for (const auto& [writer, write] : outside) {
    if (!write.isWrite) continue;
    const isl::set pairs = poly::flatten(stores.apply_range(write.relation.reverse()))
                               .intersect(model::orderedPairs(scop, scop.original, copy, writer));
    domain = domain.subtract(poly::keepFirst(pairs, statement.depth()));
  }
  return domain.coalesce();
}

/// Adds a statement at the end of the loop that leaves the last values in the user's array.
model::Scop withCopyOut(model::Scop scop, int inside, const ir::Array& array,
                        const Expansion& expansion, const isl::set& domain) {
  const int depth = expansion.depth;
  const model::Statement& neighbour = scop.statements[inside];
  model::Names iterators(neighbour.iterators.begin(), neighbour.iterators.begin() + depth);
  std::vector<ir::Expr> subscripts;
  for (const int loop : expansion.loops) {
    std::string iterator = fmt::format("{}_{}", array.name, subscripts.size());
    while (std::ranges::count(iterators, iterator) > 0) iterator += '_';
    if (loop < 0) iterators.push_back(iterator);
    subscripts.push_back(ir::variable(loop < 0 ? iterator : iterators[loop]));
  }
  model::Statement copy{neighbour.name + "_" + array.name,
                        neighbour.location,
                        iterators,
                        domain,
                        {ir::assign(ir::element(array.name, array.element, subscripts),
                                    expansion.elementAt(iterators, subscripts))}};
  copy.origin = {model::Origin::Kind::CopyOut, inside};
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
  return scop;
}

void spell(Spelling& spelling, Expand& step) {
  spelling.operand(step.array);
  spelling.option("at", step.at);
}

void apply(const Expand& step, model::Plan& plan) {
  const std::string& name = step.array;
  const LoopRef loop = findLoop(plan, step.at);
  const model::Scop& before = *plan.scop;

  std::vector<Use> uses;
  std::vector<Use> outside;
  for (const Use& use : usesOf(before, statementsOf(before.original), name)) {
    if (!use.access.isRegular || (use.access.isWrite && !use.access.isCertain)) {
      refuse(before.statements[use.statement].name + " uses '" + name +
             "' through data or under a condition");
    }
    (loop.loop().holds(use.statement) ? uses : outside).push_back(use);
  }
  for (const ir::Array& other : before.arrays) {
    if (other.origin == ir::Array::Origin::Expanded && other.standsFor == name &&
        !usesOf(before, statementsOf(loop.loop()), other.name).empty()) {
      refuse("'" + name + "' is expanded already");
    }
  }
  if (uses.empty()) refuse("the loop uses no array '" + name + "'");
  const Loops loops(loop.path.begin() + 1, loop.path.end());
  requireFresh(*plan.scop, uses, loops);
  requireApart(plan, loop, outside);

  model::Scop scop = before;
  const ir::Array& array = before.array(name);
  scop.arrays.push_back({.name = fmt::format("{}#copy{}", name, uses[0].statement),
                         .element = array.element,
                         .liveOut = false,
                         .origin = ir::Array::Origin::Expanded,
                         .standsFor = name});
  const Expansion expansion(before, uses, loop.depth(), scop.arrays.back());
  for (const auto& [index, row] : loop.loop().rows) {
    model::Statement& statement = scop.statements[index];
    replaceArray(statement, name, [&](const ir::Expr& element) {
      return expansion.elementAt(statement.iterators, element->operands);
    });
  }
  if (!array.isTemporary && array.liveOut) {
    const auto storing = [&](const isl::set& domain) {
      return withCopyOut(scop, loop.statement, array, expansion, domain);
    };
    const int copy = static_cast<int>(scop.statements.size());
    isl::set last = lastWrites(before, uses, loops);
    for (size_t i = expansion.loops.size(); i-- > 0;) {
      if (expansion.loops[i] >= 0)
        last = poly::projectOut(last, loop.depth() + static_cast<int>(i), 1);
    }
    last = surviving(storing(last), copy, outside);
    if (!last.is_empty()) scop = storing(last);
  }
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Expand> Expand::kDefinition = {
    {"expand", Phase::Rewrite, "expand(work, at=S0.i)"}, spell, apply};

}  // namespace tunectl::transform

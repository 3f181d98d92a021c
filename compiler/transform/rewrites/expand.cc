// Gives a work array a copy of its own in each iteration of a loop.

#include "compiler/model/value_flow.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

/// Requires each read to follow a write of its element in the same iteration of these loops.
void requireFresh(const Scop& scop, const std::vector<Use>& uses, const Loops& loops) {
  if (const Use* read = unfedRead(scop, uses, loops)) {
    refuse("{} reads values of '{}' from before the iteration",
           scop.statements[read->statement].name, read->access.array());
  }
}

/// { [iterators of the loops..., element...] : that iteration is the last to write the element }
isl::set lastWrites(const Scop& scop, const std::vector<Use>& uses, const Loops& loops) {
  const int depth = std::ssize(loops);
  std::optional<isl::map> times;  // { element -> the loops' values }
  std::vector<isl::aff> iterators;
  for (const auto& [writer, write] : uses) {
    if (!write.isWrite) continue;
    const std::vector<isl::aff> values = valuesOf(loops, writer);
    iterators = poly::variables(depth);
    for (int i = 0; i < depth; ++i)
      iterators[i] = iterators[i].scale(poly::coefficient(values[i], i));
    const isl::map time = write.relation.reverse().apply_range(
        poly::mapping(scop.statements[writer].depth(), values));
    times = times ? times->unite(time) : time;
  }
  return poly::flatten(times->lexmax().apply_range(poly::mapping(depth, iterators)).reverse())
      .coalesce();
}

/// The expanded array, and for each subscript the loop whose iterator it is in every use, or -1.
/// Such a subscript tells the copies apart already.
struct Expansion {
  Array array;
  int depth;
  std::vector<int> loops;

  Expansion(const Scop& scop, const std::vector<Use>& uses, int depth, Array expanded)
      : array(std::move(expanded)),
        depth(depth),
        loops(uses[0].access.element->operands.size(), -1) {
    for (size_t i = 0; i < loops.size(); ++i) {
      for (int loop = 0; loop < depth; ++loop) {
        const auto isIterator = [&](const Use& use) {
          return same(simplify(use.access.element->operands[i]),
                      ir::variable(scop.statements[use.statement].iterators[loop]));
        };
        if (std::ranges::all_of(uses, isIterator)) loops[i] = loop;
      }
    }
  }

  Expr elementAt(const Names& iterators, const std::vector<Expr>& subscripts) const {
    std::vector<Expr> all;
    for (int loop = 0; loop < depth; ++loop) {
      if (!contains(loops, loop)) all.push_back(ir::variable(iterators[loop]));
    }
    extend(all, subscripts);
    return ir::element(array.name, array.element, all);
  }
};

/// No value passes from the loop to a use outside it, if each nest beside it fills what it reads.
void requireApart(const Plan& plan, const LoopRef& loop, const std::vector<Use>& outside) {
  for (int depth = 0; depth < loop.depth(); ++depth) {
    for (const Schedule& nest : loop.path[depth]->children) {
      if (&nest == loop.path[depth + 1]) continue;
      const auto uses =
          filtered(outside, [&](const Use& use) { return nest.holds(use.statement); });
      requireFresh(*plan.scop, uses, {loop.path.begin() + 1, loop.path.begin() + depth + 1});
    }
  }
}

/// The part of `lastWrites` that no statement outside the loop overwrites later.
isl::set surviving(const Scop& scop, int copy, const std::vector<Use>& outside) {
  const Statement& statement = scop.statements[copy];
  const isl::map stores = std::ranges::find_if(statement.accesses, &Access::isWrite)->relation;
  isl::set domain = statement.domain;
  for (const auto& [writer, write] : outside) {
    if (!write.isWrite) continue;
    const isl::set pairs = poly::flatten(stores.apply_range(write.relation.reverse()))
                               .intersect(orderedPairs(scop, scop.original, copy, writer));
    domain = domain.subtract(poly::keepFirst(pairs, statement.depth()));
  }
  return domain.coalesce();
}

/// Adds a statement at the end of the loop that leaves the last values in the user's array.
Scop withCopyOut(Scop scop, int inside, const Array& array, const Expansion& expansion,
                 const isl::set& domain) {
  const int depth = expansion.depth;
  const Statement& neighbour = scop.statements[inside];
  Names iterators(neighbour.iterators.begin(), neighbour.iterators.begin() + depth);
  std::vector<Expr> subscripts;
  for (const int loop : expansion.loops) {
    std::string iterator = fmt::format("{}_{}", array.name, subscripts.size());
    while (contains(iterators, iterator)) iterator += '_';
    if (loop < 0) iterators.push_back(iterator);
    subscripts.push_back(ir::variable(loop < 0 ? iterator : iterators[loop]));
  }
  Statement copy{neighbour.name + "_" + array.name, neighbour.location, iterators, domain};
  const Expr element = ir::element(array.name, array.element, subscripts);
  copy.code = {assign(element, expansion.elementAt(iterators, subscripts))};
  copy.origin = {model::Origin::Kind::CopyOut, inside};
  copy.accesses = accessesOf(copy);

  const int index = std::ssize(scop.statements);
  const auto loops = loopsAround(scop.original, inside);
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

void apply(const Expand& step, Plan& plan) {
  const std::string& name = step.array;
  const LoopRef loop = findLoop(plan, step.at);
  const Scop& before = *plan.scop;

  std::vector<Use> uses;
  std::vector<Use> outside;
  for (const Use& use : usesOf(before, before.running(), name)) {
    if (!use.access.isRegular || (use.access.isWrite && !use.access.isCertain)) {
      refuse("{} uses '{}' through data or under a condition",
             before.statements[use.statement].name, name);
    }
    (loop.loop().holds(use.statement) ? uses : outside).push_back(use);
  }
  for (const Array& other : before.arrays) {
    if (other.origin == Array::Origin::Expanded && other.standsFor == name &&
        !usesOf(before, statementsOf(loop.loop()), other.name).empty()) {
      refuse("'{}' is expanded already", name);
    }
  }
  if (uses.empty()) refuse("the loop uses no array '{}'", name);
  const Loops loops(loop.path.begin() + 1, loop.path.end());
  requireFresh(*plan.scop, uses, loops);
  requireApart(plan, loop, outside);

  Scop scop = before;
  const Array& array = before.array(name);
  scop.arrays.push_back({.name = fmt::format("{}#copy{}", name, uses[0].statement),
                         .element = array.element,
                         .liveOut = false,
                         .origin = Array::Origin::Expanded,
                         .standsFor = name});
  const Expansion expansion(before, uses, loop.depth(), scop.arrays.back());
  for (const auto& [index, row] : loop.loop().rows) {
    Statement& statement = scop.statements[index];
    replaceArray(statement, name, [&](const Expr& element) {
      return expansion.elementAt(statement.iterators, element->operands);
    });
  }
  if (!array.isTemporary && array.liveOut) {
    const auto storing = [&](const isl::set& domain) {
      return withCopyOut(scop, loop.statement, array, expansion, domain);
    };
    const int copy = std::ssize(scop.statements);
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

const Definition<Expand> Expand::kDefinition(Phase::Rewrite, "expand(work, at=S0.i)", apply,
                                             operand(&Expand::array), option("at", &Expand::at));

}  // namespace tunectl::transform

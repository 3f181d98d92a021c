// for j { A(a[i][k]) }  ->  for j { copy[k][i] = a[i][k], the first time;  A(copy[k][i]) }
// The element may then be overwritten before the statement has run.

#include "compiler/model/presence.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

/// { instance of `source` -> later instance of `sink`, where these accesses meet }
isl::map meetings(const Scop& scop, const Use& source, const Use& sink) {
  const isl::set pairs =
      poly::flatten(source.access.relation.apply_range(sink.access.relation.reverse()))
          .intersect(orderedPairs(scop, scop.original, source.statement, sink.statement));
  return poly::splitAfter(pairs, scop.statements[source.statement].depth());
}

/// `served` is { instance of the copy -> instances that take their value from it }.
void requireUnchanged(const Scop& scop, const Use& copy, const Use& read, const isl::map& served) {
  for (const Use& write : usesOf(scop, scop.running(), read.access.array())) {
    if (!write.access.isWrite ||
        meetings(scop, copy, write).apply_range(meetings(scop, write, read)).is_disjoint(served))
      continue;
    refuse("{} may change the element while the loop runs", scop.statements[write.statement].name);
  }
}

void apply(const Hoist& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.at);
  const int index = loop.statement;
  const int place = loop.depth() - 1;
  const Statement& reader = plan.statement(index);
  const std::vector<Access> reads = findReads(*plan.scop, index, step.read);
  if (reads.size() != 1) refuse("'{}' is not one read of {}", step.read, reader.name);
  const Access& read = reads[0];
  const auto isWritten = [&](const Access& other) {
    return other.isWrite && same(other.element, read.element);
  };
  if (!read.isRegular || !isSafeToLoad(*plan.scop, {index, read}) ||
      mentions(read.element, reader.iterators[place]) ||
      std::ranges::any_of(reader.accesses, isWritten)) {
    refuse(
        "the element must be affine, safe to load, only read, and the same all through the loop");
  }
  // A write earlier in the statement itself would come after the copy.
  for (const Access& other : reader.accesses) {
    if (other.isWrite && other.array() == read.array() &&
        !other.relation.is_disjoint(read.relation))
      refuse("{} may change the element while the loop runs", reader.name);
  }

  std::vector<int> others = indices(reader.depth());
  std::erase(others, place);
  const isl::map runs = poly::selection(reader.depth(), others).intersect_domain(reader.domain);
  const bool countsDown = poly::coefficient(loop.loop().rows.at(index).value, place) < 0;
  const isl::map firsts = countsDown ? runs.reverse().lexmax() : runs.reverse().lexmin();

  Scop scop = *plan.scop;
  const int copy = std::ssize(scop.statements);
  const std::string& source = plan.array(read.array()).sourceName();
  const Expr held =
      ir::element(fmt::format("{}#hoisted{}", source, copy), read.element->type,
                  mapped(others, [&](int i) { return ir::variable(reader.iterators[i]); }));
  scop.arrays.push_back({.name = held->name,
                         .element = held->type,
                         .liveOut = false,
                         .origin = Array::Origin::Expanded,
                         .standsFor = source});
  addSibling(scop, index, Side::Before,
             {reader.name,
              reader.location,
              reader.iterators,
              firsts.range().coalesce(),
              {assign(held, read.element)}},
             {model::Origin::Kind::Hoisted, index}, source);
  requireUnchanged(scop, usesOf(scop, {copy}, read.array()).at(0), {index, read},
                   runs.apply_range(firsts).reverse());
  replaceArray(scop.statements[index], read.array(),
               [&](const Expr& element) { return same(element, read.element) ? held : element; });
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Hoist> Hoist::kDefinition(Phase::Rewrite, "hoist(a.2, at=S0.j)", apply,
                                           operand(&Hoist::read), option("at", &Hoist::at));

}  // namespace tunectl::transform

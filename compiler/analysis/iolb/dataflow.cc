#include "compiler/analysis/iolb/dataflow.h"

#include <algorithm>

#include "compiler/analysis/operands.h"
#include "compiler/ir/linear.h"

namespace tunectl::analysis {
namespace {

/// Leaving out smaller sizes spares every relation its degenerate cases.
isl::set sizesFrom(const Sizes& values) {
  constexpr int64_t kLarge = 16;
  isl::set sizes = poly::universe(0);
  for (const auto& [name, value] : values) {
    sizes = sizes.intersect(
        poly::nonNegative(poly::parameter(0, name).add_constant(-std::min(value, kLarge))));
  }
  return sizes.params();
}

std::string textOf(const Scop& scop, const Expr& element) {
  ir::Node named = *simplify(element);
  named.name = scop.array(named.name).sourceName();
  return ir::toString(ir::make(named));
}

struct Writes {
  isl::union_map certain = isl::union_map::empty(poly::context());
  isl::union_map possible = certain;
};

}  // namespace

Dataflow dataflowOf(const Scop& scop, const Sizes& values) {
  const isl::set sizes = sizesFrom(values);
  Dataflow graph{values, {}, isl::union_set::empty(poly::context())};
  std::vector<std::vector<Operand>> operands;
  std::map<std::string, Writes> writes;
  isl::union_map order = isl::union_map::empty(poly::context());
  for (const int index : scop.running()) {
    const Statement& statement = scop.statements[index];
    const isl::map time = poly::named(
        timelineOf(scop, scop.original, index).as_map().intersect_domain(statement.domain),
        statement.name, "time");
    order = order.unite(time.intersect_params(sizes));
    graph.nodes.push_back({&statement, time.domain().intersect_params(sizes)});
    for (Operand& operand : operands.emplace_back(operandsOf(statement))) {
      operand.relation = poly::named(operand.relation, statement.name, "&" + operand.array())
                             .intersect_params(sizes);
      if (!operand.isWrite) continue;
      Writes& all = writes[operand.array()];
      isl::union_map& kind = operand.isCertain ? all.certain : all.possible;
      kind = kind.unite(operand.relation);
    }
  }

  for (size_t i = 0; i < operands.size(); ++i) {
    for (const Operand& read : operands[i]) {
      if (read.isWrite || !read.isCertain) continue;
      const auto& [certain, possible] = writes[read.array()];
      const auto sources = isl::union_access_info(read.relation).set_must_source(certain);
      const auto flow = sources.set_may_source(possible).set_schedule_map(order).compute_flow();
      isl::union_map source = flow.must_dependence().reverse();
      // A temporary has no value before the region.
      if (!scop.array(read.array()).isTemporary) {
        const isl::map first = flow.must_no_source().extract_map(read.relation.space());
        source = source.unite(first);
        const auto [known, isNew] = graph.inputsByArray.try_emplace(read.array(), first.range());
        known->second = known->second.unite(first.range()).coalesce();
      }
      const bool accumulates = std::ranges::any_of(operands[i], [&](const Operand& other) {
        return other.isWrite && same(other.element, read.element);
      });
      graph.nodes[i].reads.push_back(
          {read.element, textOf(scop, read.element), accumulates, source.coalesce()});
    }
  }
  for (const auto& [array, elements] : graph.inputsByArray)
    graph.inputs = graph.inputs.unite(elements);
  return graph;
}

}  // namespace tunectl::analysis

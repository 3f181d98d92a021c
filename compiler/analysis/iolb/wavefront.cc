#include <fmt/core.h>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/iolb/argument.h"
#include "compiler/analysis/iolb/paths.h"

namespace tunectl::analysis {
namespace {

/// { x -> y : y's first iterator is x's plus `gap` }, in the space of `like`.
isl::map apartBy(const isl::map& like, int64_t gap) {
  const int from = static_cast<int>(like.domain_tuple_dim());
  const int all = from + static_cast<int>(like.range_tuple_dim());
  const isl::set pairs = poly::variable(all, from).eq_set(poly::variable(all, 0).add_constant(gap));
  return poly::withSpaceOf(poly::splitAfter(pairs, from), like);
}

/// Follows edges backwards, within two iterations of the outermost loop. It finds only some of
/// what there is to reach, which is the safe side.
class Ancestry {
 public:
  Ancestry(const Dataflow& graph, int64_t gap) : gap_(gap) {
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
      if (node->statement->depth() == 0) continue;
      Steps& steps = steps_.emplace_back(Steps{node->instances.space()});
      for (const Dataflow::Read& read : node->reads) {
        poly::fixParameters(read.source, graph.values).foreach_map([&](const isl::map& edges) {
          if (edges.range_tuple_dim() == 0) return;
          steps.edges = steps.edges.unite(edges);
          if (!edges.range().space().is_equal(edges.domain().space())) return;
          if (const auto closure = poly::exactClosure(edges.intersect(apartBy(edges, 0))))
            steps.recurrences.push_back(*closure);
        });
      }
    }
  }

  /// { instance -> vertices that it depends on }
  isl::union_map of(const isl::set& instances) const {
    isl::union_map reached = instances.identity();
    for (int iteration = 0; iteration < 2; ++iteration) {
      for (const Steps& steps : steps_) {
        isl::union_map here = reached.intersect_range(steps.space);
        for (const isl::map& closure : steps.recurrences)
          here = here.unite(here.apply_range(closure)).coalesce();
        here.unite(here.apply_range(steps.edges)).foreach_map([&](const isl::map& more) {
          reached = reached.unite(more.intersect(apartBy(more, 0).unite(apartBy(more, gap_))));
        });
        reached = reached.coalesce();
      }
    }
    return reached;
  }

 private:
  struct Steps {
    isl::space space;
    isl::union_map edges = isl::union_map::empty(poly::context());
    std::vector<isl::map> recurrences;
  };

  int64_t gap_;
  std::vector<Steps> steps_;  ///< From the last statement to the first.
};

/// How far a chain goes along the outermost loop, if that is one constant.
std::optional<int64_t> gapOf(const Path& path) {
  const isl::set gaps = path.end.as_map().deltas().project_out_all_params();
  const std::optional<int64_t> least = poly::integer(gaps.dim_min_val(0));
  return least == poly::integer(gaps.dim_max_val(0)) ? least : std::nullopt;
}

}  // namespace

std::optional<Argument> wavefrontArgument(const Dataflow& graph, const Dataflow::Node& node) {
  for (const Path& path : pathsFrom(graph, node)) {
    const int64_t gap = path.isChain ? gapOf(path).value_or(0) : 0;
    if (gap == 0 || !path.trail.is_injective()) continue;
    const isl::map step = poly::fixParameters(path.end, graph.values).as_map();
    const isl::map allToAll =
        apartBy(step, gap).intersect_domain(step.domain()).intersect_range(step.range());
    // Every chain joins much the same instances, so one that fails speaks for the rest.
    if (!allToAll.is_subset(Ancestry(graph, gap).of(step.domain()))) return std::nullopt;

    const isl::set later = path.end.domain().as_set();
    const Statement& statement = *node.statement;
    Argument argument{
        "wavefront",
        {statement.name},
        {fmt::format("each iteration of {} needs all of the one before, so every chain {} is live "
                     "between the two",
                     statement.iterators[0], path.text)},
        path.trail.range(),
        count(later, graph.values)};
    argument.held = count(poly::keepFirst(later, 1), graph.values);
    argument.reloads = [live = valueAt(argument.main, graph.values),
                        cuts = valueAt(argument.held, graph.values)](double words) {
      return live - cuts * words;
    };
    return argument;
  }
  return std::nullopt;
}

}  // namespace tunectl::analysis

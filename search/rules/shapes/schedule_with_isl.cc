// Needs a nest that is small enough for isl's scheduler. What that finds is written out as a step,
// so that replay never depends on it.

#include <isl/schedule.h>

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

constexpr size_t kMostStatements = 16;  ///< With more, it runs into its limit, which wastes time.
constexpr int kLargestCoefficient = 4;  ///< Enough to skew a stencil, and it bounds the search.

std::string tupleOf(int statement) { return "S" + std::to_string(statement); }

isl::set namedDomain(const Scop& scop, int statement) {
  return poly::named(poly::splitAfter(scop.statements[statement].domain, 0), "", tupleOf(statement))
      .range();
}

isl::schedule computeSchedule(const Scop& scop, const std::vector<int>& statements) {
  isl::union_set domain = isl::union_set::empty(poly::context());
  isl::union_map validity = isl::union_map::empty(poly::context());
  isl::union_map proximity = validity;
  for (const int source : statements) {
    domain = domain.unite(namedDomain(scop, source));
    for (const int sink : statements) {
      for (const model::Dependence& dependence : dependencesOf(scop, source, sink).each) {
        const isl::map unnamed =
            poly::splitAfter(dependence.pairs, scop.statements[source].depth());
        const isl::map pairs = poly::named(unnamed, tupleOf(source), tupleOf(sink));
        validity = validity.unite(pairs);
        // Reuse is between an access and the latest write before it.
        if (dependence.kind == model::Dependence::Kind::Flow) {
          proximity = proximity.unite(pairs.reverse().lexmax().reverse());
        }
      }
    }
  }
  isl_ctx* context = poly::context().get();
  isl_options_set_schedule_max_coefficient(context, kLargestCoefficient);
  isl_options_set_schedule_maximize_band_depth(context, 1);
  isl_options_set_schedule_treat_coalescing(context, 0);
  isl_options_set_schedule_whole_component(context, 1);
  return isl::schedule_constraints::on_domain(domain)
      .set_validity(validity.coalesce())
      .set_proximity(proximity.coalesce())
      .compute_schedule();
}

class Writer {
 public:
  Writer(const Scop& scop, const std::vector<int>& statements) : scop_(scop) {
    for (const int statement : statements) levels_[statement] = {};
  }

  /// Fails on a row with a parameter or a floor, which the step cannot state.
  bool visit(const isl::schedule_node& node, const std::vector<int>& statements) {
    if (node.isa<isl::schedule_node_band>()) {
      const isl::multi_union_pw_aff rows = node.as<isl::schedule_node_band>().partial_schedule();
      for (int i = 0; i < static_cast<int>(rows.size()); ++i) {
        for (const int statement : statements) {
          if (!addRow(statement, rows.at(i), statements.size() == 1)) return false;
        }
      }
    }
    const int count = static_cast<int>(node.n_children());
    for (int i = 0; i < count; ++i) {
      const isl::schedule_node child = node.child(i);
      std::vector<int> inside = statements;
      if (child.isa<isl::schedule_node_filter>()) {
        const isl::union_set filter = child.as<isl::schedule_node_filter>().filter();
        std::erase_if(inside, [&](int statement) {
          return filter.is_disjoint(namedDomain(scop_, statement));
        });
        for (const int statement : inside) addPlace(statement, i);
      }
      if (!visit(child, inside)) return false;
    }
    return true;
  }

  /// Orders each innermost body by the dependences within one iteration of its outermost loop.
  /// Those then run forwards through the text, and so survive vectors along the other loops.
  void orderBodies(const Draft& scheduled, const Loop& parent) {
    for (const Loop& loop : scheduled.loopsInside(parent)) {
      if (!levels_.contains(loop.statement)) continue;
      const Chain chain = scheduled.chainFrom(loop);
      if (!scheduled.isInnermost(chain.back())) {
        orderBodies(scheduled, chain.back());
        continue;
      }
      const Loop& first = chain[chain.size() - bandAtEnd(scheduled, chain)];
      auto fixed = scheduled.outside(first);
      fixed.push_back(&scheduled.node(first));
      const auto cycles = cyclesInside(scheduled, chain.back(), Bodies::Split, fixed);
      for (int place = 0; cycles.size() > 1 && place < std::ssize(cycles); ++place) {
        for (const int statement : cycles[place]) {
          auto& levels = levels_[statement];
          if (!levels.empty() && levels.back().place) levels.pop_back();
          addPlace(statement, place);
        }
      }
    }
  }

  Step step() const {
    transform::Reschedule step;
    for (const auto& [statement, levels] : levels_)
      step.orders.push_back({scop_.statements[statement].name, levels});
    return step;
  }

 private:
  void addPlace(int statement, int place) {
    auto& levels = levels_[statement];
    if (levels.empty() || !levels.back().place) levels.push_back({.place = 0});
    *levels.back().place += place;
  }

  bool addRow(int statement, const isl::union_pw_aff& row, bool alone) {
    const isl::space space = namedDomain(scop_, statement).space().add_unnamed_tuple(1);
    const isl::pw_multi_aff own = isl::union_pw_multi_aff(row).extract_pw_multi_aff(space);
    if (own.n_piece() != 1) return false;
    poly::Terms terms;
    own.foreach_piece(
        [&](const isl::set&, const isl::multi_aff& piece) { terms = poly::terms(piece.at(0)); });
    if (!terms.parameters.empty() || !terms.floors.empty() || terms.denominator != 1) return false;
    const transform::Sum sum = sumOf(terms, scop_.statements[statement]);
    if (!alone || !sum.terms.empty()) levels_[statement].push_back({.value = sum});
    return true;
  }

  const Scop& scop_;
  std::map<int, std::vector<transform::Reschedule::Level>> levels_;
};

}  // namespace

bool scheduleWithIsl(Draft& draft, const Loop& nest) {
  const std::vector<int> statements = draft.statementsIn(nest);
  if (statements.size() > kMostStatements) return false;
  Writer writer(draft.scop(), statements);
  try {
    if (!writer.visit(computeSchedule(draft.scop(), statements).root(), statements)) return false;
  } catch (const isl::exception&) {
    return false;  // It finds no schedule within its bounds.
  }
  Draft scheduled = draft;
  if (!scheduled.tryApply({writer.step()}, statements)) return false;
  writer.orderBodies(scheduled, kRoot);
  if (!draft.tryApply({writer.step()}, statements)) draft = std::move(scheduled);
  return true;
}

}  // namespace tunectl::search

// isl's scheduler as a source of starting points. What it finds is written out as a `schedule`
// step, so that replay never depends on it.

#include <isl/schedule.h>

#include "compiler/model/dependences.h"
#include "compiler/transform/recipe.h"
#include "search/restructure.h"

namespace tunectl::search {
namespace {

constexpr unsigned long kSchedulerOperations = 1'500'000;
constexpr std::chrono::milliseconds kSchedulerTime{1500};
constexpr size_t kMostStatements = 16;
constexpr int kLargestCoefficient = 4;

std::string tupleOf(int statement) { return "S" + std::to_string(statement); }

isl::set namedDomain(const model::Scop& scop, int statement) {
  return poly::toNothing(scop.statements[statement].domain)
      .set_domain_tuple(tupleOf(statement))
      .domain();
}

isl::schedule computeSchedule(const model::Scop& scop, const std::vector<int>& statements) {
  isl::union_set domain = isl::union_set::empty(poly::context());
  isl::union_map validity = isl::union_map::empty(poly::context());
  isl::union_map proximity = validity;
  for (const int source : statements) {
    domain = domain.unite(namedDomain(scop, source));
    for (const int sink : statements) {
      for (const model::Dependence& dependence :
           scop.dependences->between(scop, source, sink).each) {
        const isl::map pairs = poly::splitAfter(dependence.pairs, scop.statements[source].depth())
                                   .set_domain_tuple(tupleOf(source))
                                   .set_range_tuple(tupleOf(sink));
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
  Writer(const model::Scop& scop, const std::vector<int>& statements) : scop_(scop) {
    for (const int statement : statements)
      clauses_[statement].subject = scop.statements[statement].name;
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
  void orderBodies(const Draft& scheduled, const LoopName& parent) {
    for (const LoopName& loop : scheduled.loopsInside(parent)) {
      if (!clauses_.contains(loop.statement)) continue;
      const std::vector<LoopName> chain = scheduled.chainFrom(loop);
      if (!scheduled.loopsInside(chain.back()).empty()) {
        orderBodies(scheduled, chain.back());
        continue;
      }
      const LoopName& first = chain[chain.size() - bandAtEnd(scheduled, chain)];
      auto fixed = scheduled.outside(first);
      fixed.push_back(&scheduled.node(first));
      const auto cycles = cyclesInside(scheduled, chain.back(), Bodies::Split, fixed);
      for (int place = 0; cycles.size() > 1 && place < std::ssize(cycles); ++place) {
        for (const int statement : cycles[place]) {
          auto& arguments = clauses_[statement].arguments;
          if (!arguments.empty() && arguments.back().isPlace) arguments.pop_back();
          addPlace(statement, place);
        }
      }
    }
  }

  std::string step() const {
    transform::Step step{"schedule"};
    for (const auto& [statement, clause] : clauses_) step.clauses.push_back(clause);
    return transform::toString({step});
  }

 private:
  void addPlace(int statement, int place) {
    auto& arguments = clauses_[statement].arguments;
    if (!arguments.empty() && arguments.back().isPlace) {
      arguments.back().constant += place;
    } else {
      arguments.push_back({.constant = place, .isPlace = true});
    }
  }

  bool addRow(int statement, const isl::union_pw_aff& row, bool alone) {
    const isl::space space = namedDomain(scop_, statement).space().add_unnamed_tuple(1);
    const isl::pw_multi_aff own = isl::union_pw_multi_aff(row).extract_pw_multi_aff(space);
    if (own.n_piece() != 1) return false;
    poly::Terms terms;
    own.foreach_piece(
        [&](const isl::set&, const isl::multi_aff& piece) { terms = poly::terms(piece.at(0)); });
    if (!terms.parameters.empty() || !terms.floors.empty() || terms.denominator != 1) return false;
    const transform::Argument argument = sumOf(terms, scop_.statements[statement]);
    if (!alone || !argument.terms.empty()) clauses_[statement].arguments.push_back(argument);
    return true;
  }

  const model::Scop& scop_;
  std::map<int, transform::Clause> clauses_;
};

}  // namespace

bool scheduleWithIsl(Draft& draft, const std::vector<int>& statements) {
  if (statements.size() > kMostStatements) return false;
  try {
    const poly::OperationLimit limit(kSchedulerOperations);
    const poly::TimeLimit time(kSchedulerTime);
    Writer writer(draft.scop(), statements);
    Draft scheduled = draft;
    if (!writer.visit(computeSchedule(draft.scop(), statements).root(), statements) ||
        !scheduled.tryApply(writer.step(), statements)) {
      return false;
    }
    writer.orderBodies(scheduled, root());
    if (!draft.tryApply(writer.step(), statements)) draft = std::move(scheduled);
    return true;
  } catch (const isl::exception&) {
    return false;
  }
}

}  // namespace tunectl::search

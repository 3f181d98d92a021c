#include "compiler/model/plan.h"

#include <sstream>

#include "base/recent.h"
#include "compiler/ir/linear.h"

namespace tunectl::model {

Loops Plan::around(int statement, size_t depth) const {
  Loops loops = loopsAround(schedule, statement);
  loops.resize(std::min(depth, loops.size()));
  return loops;
}

isl::map prefixOf(const Plan& plan, int statement, size_t depth) {
  return poly::mapping(plan.statement(statement).depth(),
                       valuesOf(plan.around(statement, depth), statement));
}

std::string counterOf(const Schedule& loop, size_t depth) {
  return loop.rows.begin()->second.name + "#at" + std::to_string(depth);
}

Names countersOf(const Loops& loops) {
  Names counters;
  for (const Schedule* loop : loops) counters.push_back(counterOf(*loop, counters.size()));
  return counters;
}

Counters::Counters(const Plan& plan, int statement) : names(countersOf(plan.around(statement))) {
  const Statement& own = plan.statement(statement);
  // Inverting an order with tiles and lanes is the dearest part of a step, and steps share orders.
  constexpr size_t kRemembered = 64;
  thread_local Recent<std::map<std::string, Expr>> inverses(kRemembered);
  std::ostringstream key;
  for (const isl::aff& value : valuesOf(plan.around(statement), statement)) key << value;
  for (const Names* words : {&own.iterators, &std::as_const(names)}) {
    for (const std::string& word : *words) key << word << ' ';
  }
  if (const auto* known = inverses.find(key.str())) {
    iterators_ = *known;
    return;
  }
  // A statement that runs at every other point may need its domain to tell its instances apart.
  const isl::map all = prefixOf(plan, statement);
  const bool needsDomain = !all.is_injective();
  const isl::map placing = needsDomain ? all.intersect_domain(own.domain) : all;
  const isl::pw_multi_aff inverse = placing.reverse().as_pw_multi_aff();
  for (int i = 0; i < own.depth(); ++i) iterators_[own.iterators[i]] = toExpr(inverse.at(i), names);
  if (!needsDomain) inverses.add(key.str(), iterators_);
}

Expr Counters::restate(const Expr& expr) const { return restated(expr, iterators_); }

std::vector<int> Counters::loopsIn(const Expr& restated, int first) const {
  return filtered(indices(names.size()),
                  [&](int loop) { return loop >= first && mentions(restated, names[loop]); });
}

}  // namespace tunectl::model

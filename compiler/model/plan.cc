#include "compiler/model/plan.h"

#include "compiler/ir/linear.h"

namespace tunectl::model {

isl::map prefixOf(const Plan& plan, int statement, size_t depth) {
  std::vector<isl::aff> values;
  for (const Schedule* loop : loopsAround(plan.schedule, statement)) {
    if (values.size() < depth) values.push_back(loop->rows.at(statement).value);
  }
  return poly::tuple(plan.scop->statements[statement].depth(), values).as_map();
}

std::string counterOf(const Schedule& loop, size_t depth) {
  return loop.rows.begin()->second.name + "#at" + std::to_string(depth);
}

Names countersAround(const Schedule& root, int statement) {
  Names counters;
  for (const Schedule* loop : loopsAround(root, statement))
    counters.push_back(counterOf(*loop, counters.size()));
  return counters;
}

Counters::Counters(const Plan& plan, int statement)
    : names(countersAround(plan.schedule, statement)) {
  const Statement& own = plan.scop->statements[statement];
  iterators_ = iteratorsOf(own, timeOf(plan.schedule, statement, own.depth()), names);
}

ir::Expr Counters::restate(const ir::Expr& expr) const {
  return ir::simplify(ir::substitute(expr, iterators_));
}

std::vector<int> Counters::loopsIn(const ir::Expr& restated, int first) const {
  std::vector<int> loops;
  for (int loop = first; loop < std::ssize(names); ++loop) {
    if (ir::mentions(restated, names[loop])) loops.push_back(loop);
  }
  return loops;
}

}  // namespace tunectl::model

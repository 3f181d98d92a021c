// for k { A; for j { B } }  ->  for k { for j { if (j == k) A; B } }
//
// Needs a loop that finishes one element and then applies it to the rest, or gathers the rest into
// one. It becomes a band with the deepest loop in it: they can be exchanged and tiled.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

transform::Reschedule::Order sunk(const Draft& draft, int index, const Schedule& outer,
                                  const Schedule& inner) {
  transform::Reschedule::Order order{draft.nameOf(index)};
  for (const Schedule* loop : draft.around(index)) {
    const transform::Sum row =
        sumOf(poly::terms(loop->rows.at(index).value), draft.statement(index));
    order.levels.push_back({.value = row});
    int64_t place = loop->placeOf(index);
    if (loop == &inner) {
      place += std::ssize(outer.children) - 1;
    } else if (loop == &outer && !inner.holds(index)) {
      order.levels.push_back({.value = row});
      if (&outer.children[place] > &inner) --place;
    } else if (loop == &outer || (loop->children.size() == 1 && loop->children[0].isLoop())) {
      continue;
    }
    order.levels.push_back({.place = place});
  }
  return order;
}

}  // namespace

bool sinkOntoDiagonal(Draft& draft, const Loop& nest) {
  const Schedule& outer = draft.node(draft.chainFrom(nest).back());
  const Schedule& inner = *std::ranges::max_element(outer.children, {}, depthOf);
  if (!inner.isLoop() || std::ranges::count(outer.children, depthOf(inner), depthOf) > 1)
    return false;
  transform::Reschedule step;
  for (const auto& [index, row] : draft.node(nest).rows)
    step.orders.push_back(sunk(draft, index, outer, inner));
  return static_cast<bool>(draft.tryApply({step}, draft.statementsIn(nest)));
}

}  // namespace tunectl::search

// for k { A; for j { B } }  ->  for k { for j { if (j == k) A; B } }
//
// Needs a loop that finishes one element and then applies it to the rest, or gathers the rest into
// one. It becomes a band with the deepest loop in it: they can be exchanged and tiled.

#include <algorithm>

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

class Sinker {
 public:
  Sinker(const Draft& draft, const Schedule& outer, const Schedule& inner)
      : draft_(draft), outer_(outer), inner_(inner) {}

  Step step(const Schedule& nest) {
    visit(nest);
    transform::Reschedule step;
    for (const auto& [statement, levels] : levels_)
      step.orders.push_back({draft_.nameOf(statement), levels});
    return step;
  }

 private:
  void addRows(const Schedule& loop, const Schedule& within) {
    for (const int index : model::statementsOf(within))
      levels_[index].push_back(
          {.value = sumOf(poly::terms(loop.rows.at(index).value), draft_.statement(index))});
  }

  void visitAt(const Schedule& node, int64_t place) {
    for (const int index : model::statementsOf(node)) levels_[index].push_back({.place = place});
    if (node.isLoop()) visit(node);
  }

  void visit(const Schedule& loop) {
    addRows(loop, loop);
    int64_t place = 0;
    if (&loop != &outer_) {
      if (loop.children.size() == 1 && loop.children[0].isLoop()) return visit(loop.children[0]);
      for (const Schedule& child : loop.children) visitAt(child, place++);
      return;
    }
    for (const Schedule& child : loop.children) {
      if (&child == &inner_) continue;
      addRows(outer_, child);
      visitAt(child, place++);
    }
    addRows(inner_, inner_);
    for (const Schedule& child : inner_.children) visitAt(child, place++);
  }

  const Draft& draft_;
  const Schedule& outer_;
  const Schedule& inner_;
  std::map<int, std::vector<transform::Reschedule::Level>> levels_;
};

}  // namespace

bool sinkOntoDiagonal(Draft& draft, const Loop& nest) {
  const Schedule& outer = draft.node(draft.chainFrom(nest).back());
  const Schedule& inner = *std::ranges::max_element(outer.children, {}, depthOf);
  return inner.isLoop() && std::ranges::count(outer.children, depthOf(inner), depthOf) == 1 &&
         draft.tryApply({Sinker(draft, outer, inner).step(draft.node(nest))},
                        draft.statementsIn(nest));
}

}  // namespace tunectl::search
